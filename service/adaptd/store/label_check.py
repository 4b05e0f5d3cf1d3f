"""A finished job and the labels of its target: what to label next, and what the labels say."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np

from adaptd.datasets.spellings import ClassFinder
from adaptd.errors import Conflict, InvalidInput, NotFound
from adaptd.measurement.correction import corrected
from adaptd.measurement.curve import learning_curve
from adaptd.measurement.evidence import Answers, Evidence
from adaptd.measurement.sampling import random_order, teaching_order
from adaptd.schemas.jobs import Job
from adaptd.schemas.labels import CurvePoint, LabelCheck, LearningCurve, Purpose
from adaptd.schemas.measured import Interval
from adaptd.schemas.report import Report
from adaptd.store import jobs, models, results
from adaptd.store.backends import Store
from adaptd.store.labels import DatasetLabels


class LabelChecker:
    def __init__(self, store: Store, job: Job) -> None:
        self._store, self._job = store, job
        self._predictions = results.predictions(store, job)
        self._usable = self._predictions["label"].is_valid().to_numpy()
        self.labels = DatasetLabels(store, job.target_id)

    @cached_property
    def classes(self) -> list[str]:
        return results.classes(self._store, self._job)

    @cached_property
    def ids(self) -> list[str]:
        return self._predictions["id"].to_pylist()

    @property
    def positions(self) -> dict[str, int]:
        """By id, of the items that can be labelled."""
        return {self.ids[at]: at for at in np.flatnonzero(self._usable).tolist()}

    def sample(self, size: int, purpose: Purpose) -> list[int]:
        """The start of one order, so a larger sample extends a smaller."""
        if purpose == "measure":
            return random_order(self._job.target_id, self._usable)[:size].tolist()
        rank, confidence = (self._column(name) for name in ("teach_rank", "confidence"))
        return teaching_order(rank, confidence, np.array(list(self.labels.given())))[:size].tolist()

    def merge(self, changes: Mapping[int, str | None], new_classes: Iterable[str]) -> None:
        self.labels.merge(changes, self.classes, new_classes)
        self.labels = DatasetLabels(self._store, self._job.target_id)

    def result(self) -> LabelCheck:
        evidence = self.evidence()
        return LabelCheck(
            labels={self.ids[at]: label for at, label in evidence.given.items()},
            measured=evidence.measured(),
            classes=self.labels.with_added(self.classes),
        )

    def evidence(self, parent: Answers | None = None) -> Evidence:
        finder, given = ClassFinder(self.classes), self.labels.given(self._job.id)
        return Evidence(
            classes=self.classes,
            given={at: finder.find(label) or label for at, label in given.items()},
            random=self.labels.random(self._usable),
            shown=self.answers(""),
            held_out=self.answers("held_out_"),
            control=self._column("control_label"),
            parent=parent or self.answers("parent_"),
        )

    def answers(self, prefix: str) -> Answers:
        return Answers(
            self._column(f"{prefix}label"),
            self._predictions[f"{prefix}unknown"].fill_null(False).to_numpy(),
            self._column(f"{prefix}confidence"),
        )

    def _column(self, name: str) -> np.ndarray:
        return self._predictions[name].to_numpy()


def report(store: Store, job: Job) -> Report:
    """The job's report, corrected by the random labels that its target has now."""
    stored = results.report(store, job)
    if not DatasetLabels(store, job.target_id).given():
        return stored
    # The parent's own job also has an answer for the items that it learned from.
    parent = _refined_job(store, job) if stored.comparison else None
    answers = LabelChecker(store, parent).answers("held_out_") if parent else None
    return corrected(stored, LabelChecker(store, job).evidence(answers))


def measured_accuracy(store: Store, model_id: str) -> Interval | None:
    """On the items of the model's own target that have a class; None without random labels."""
    with suppress(NotFound, Conflict):  # an imported model has no job, and a job can be deleted
        job = jobs.get(store, models.get(store, model_id).job_id or "")
        if (
            DatasetLabels(store, job.target_id).given()
            and (found := report(store, job)).measured_on
        ):
            with_class = max(1e-6, 1 - found.unknown_share.value) if found.unknown_share else 1
            return Interval(
                **{end: min(1, at / with_class) for end, at in found.estimated_accuracy}
            )
    return None


def curve(store: Store, job: Job) -> LearningCurve:
    """As far back as the refined jobs still exist."""
    chain = [job]
    while parent := _refined_job(store, chain[0]):
        chain.insert(0, parent)
    results.check_succeeded(job)
    points, latest = [], None
    for link in chain:
        with suppress(Conflict):  # a bulk prediction may have no report
            latest = report(store, link)
            points.append(
                CurvePoint(
                    job_id=link.id,
                    model_id=link.model_id,
                    taught=latest.taught if link.kind == "adapt" else 0,
                    accuracy=latest.estimated_accuracy,
                    measured_on=latest.measured_on,
                )
            )
    return learning_curve(points, latest)


def by_position(
    labels: Mapping[str, str | None], positions: Mapping[str, int]
) -> dict[int, str | None]:
    if unknown := [item for item in labels if item not in positions]:
        raise InvalidInput(
            f"labels: there is no usable item with the id {unknown[0][:200]!r}. "
            "Use the ids from a job's /sample or /predictions."
        )
    return {positions[item]: label for item, label in labels.items()}


def _refined_job(store: Store, job: Job) -> Job | None:
    with suppress(NotFound):
        return jobs.get(store, parent) if (parent := job.request.get("refines")) else None
    return None
