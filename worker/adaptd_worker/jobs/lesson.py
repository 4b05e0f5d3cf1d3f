"""Teaches a job's model the labels that it was given, and ranks the items still to label."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from adaptd.datasets.stored import StoredDataset
from adaptd.models.decision import Decided
from adaptd.schemas.measured import NO_CLASS
from adaptd_worker.assessment.answers import Target
from adaptd_worker.assessment.calibrated import Calibrated, decide
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.features.items import Items
from adaptd_worker.features.pooled import sample_rows
from adaptd_worker.jobs.untaught import Untaught
from adaptd_worker.progress.span import Span
from adaptd_worker.teaching.choosing import choose
from adaptd_worker.teaching.learning import Lesson, beliefs_of, learn
from adaptd_worker.teaching.space import Space


@dataclass(frozen=True)
class Finished:
    """Every tensor has a row for each of the target's distinct items."""

    model: Calibrated
    shown: Decided  # the model's answers, but the given label where there is one
    held_out: Decided  # the same, but cross-validated there
    digests: list[str]  # of the items that it learned from, earlier targets' included
    to_label: list[int]  # rows, the most useful first


def rank_items(pooled: Tensor, decided: Decided, config: AutoConfig) -> list[int]:
    """The rows to label first, where none has a label yet."""
    rows = sample_rows(len(pooled))
    beliefs = beliefs_of(decided.take(rows), decided.probabilities.shape[1])
    space = Space(pooled[rows], config.teaching)
    return rows[choose(space, beliefs, rows[:0], len(rows))].tolist()


def teach(
    untaught: Untaught,
    target: Target,
    labels: dict[int, str],
    earlier_targets: list[tuple[Path, dict[int, str]]],
    config: AutoConfig,
    span: Span,
) -> Finished:
    """Labels are by position in their dataset. Of two for one content, the later counts."""
    model = untaught.model
    given = _by_digest(
        [*((StoredDataset(path), each) for path, each in earlier_targets), (target.dataset, labels)]
    )
    if not given:
        to_label = rank_items(model.pooled, model.decided, config)
        return Finished(model, model.decided, model.decided, [], to_label)
    row_of = {digest: row for row, digest in enumerate(target.items.digests)}
    own, others = sorted(given.keys() & row_of), sorted(given.keys() - row_of.keys())
    own_rows = torch.tensor([row_of[digest] for digest in own], dtype=torch.long)
    sample = sample_rows(len(target.items))
    rows = torch.cat([own_rows, sample[~torch.isin(sample, own_rows)]])
    pooled = model.pooled[rows]
    if others:
        items = Items(others, [given[digest][0] for digest in others])
        pooled = torch.cat([pooled, untaught.features.pooled(items, "teach", span)])

    span.begin("teach")
    names = [given[digest][1] for digest in own + others]
    classes = [*model.classes, *sorted(set(names) - {*model.classes, NO_CLASS})]
    position = {name: index for index, name in enumerate([*classes, NO_CLASS])}
    answers = torch.tensor([position[name] for name in names])
    labelled = torch.cat([torch.arange(len(own)), torch.arange(len(rows), len(pooled))])
    space = Space(pooled, config.teaching)
    lesson = Lesson(classes, pooled, labelled, answers, len(others))
    taught = learn(model, lesson, space, config.estimate)

    decided = taught.model.decided
    beliefs = beliefs_of(decide(taught.model.decision, pooled), len(classes))
    held_out = taught.held_out.take(slice(len(own)))
    return Finished(
        taught.model,
        _with_rows(decided, own_rows, _as_given(decided, own_rows, answers[: len(own)])),
        _with_rows(decided, own_rows, held_out),
        own + others,
        rows[choose(space, beliefs, labelled, len(rows))].tolist(),
    )


def _by_digest(
    datasets: list[tuple[StoredDataset, dict[int, str]]],
) -> dict[str, tuple[tuple[StoredDataset, int], str]]:
    return {
        digest: ((dataset, index), label)
        for dataset, labels in datasets
        for index, label in sorted(labels.items())
        if (digest := dataset.digests[index])
    }


def _as_given(decided: Decided, rows: Tensor, answers: Tensor) -> Decided:
    has_class = answers < decided.probabilities.shape[1]
    label = torch.where(has_class, answers, decided.label[rows])
    return Decided(
        decided.probabilities[rows], label, has_class.float(), (~has_class).float(), rows < 0
    )


def _with_rows(decided: Decided, rows: Tensor, values: Decided) -> Decided:
    return Decided(*(old.index_put([rows], new) for old, new in zip(decided, values, strict=True)))
