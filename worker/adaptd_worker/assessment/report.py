"""Builds a job's report and calibrates its model, without target labels."""

from dataclasses import dataclass

import torch
from torch import Tensor

from adaptd import report
from adaptd_worker.assessment.calibration import temperature_for
from adaptd_worker.assessment.control import Control
from adaptd_worker.assessment.features import Features, sample_rows
from adaptd_worker.assessment.jury import Jury
from adaptd_worker.assessment.linear import LinearModel
from adaptd_worker.assessment.outcome import Outcome, TargetItems
from adaptd_worker.assessment.projection import POINTS_PER_DOMAIN, draw
from adaptd_worker.assessment.shift import measure_shift, unfamiliar_rows
from adaptd_worker.methods.auto import Choice

LISTED_ITEMS = 24
_NOTABLE_LOSS = 0.02


@dataclass(frozen=True)
class Assessment:
    report: report.Report
    temperature: float  # served probabilities are softmax(logits / temperature)


def assess(
    features: Features,
    control: Control,
    choice: Choice,
    outcome: Outcome | None,
    items: TargetItems,
    duplicates: report.Duplicates,
    seed: int,
) -> Assessment:
    """Of `outcome` when the job named a method, and otherwise of `choice`."""
    classes, jury = features.classes, choice.jury
    if outcome:
        logits = outcome.target_logits
        verdict, reason, candidates = _compare_with_control(outcome, jury)
    else:
        logits = choice.target_logits
        verdict, reason, candidates = choice.verdict, choice.reason, choice.candidates
        if verdict == "adapted":
            changed = jury.scores(logits[jury.rows].argmax(1))["changed_labels"]
            reason += f" It differs from the source-only model on {changed:.1%} of items."
    estimate = jury.accuracy(logits[jury.rows].argmax(1))
    if outcome and outcome.trained_blocks:
        # It may know what no juror can, and be as right as it is sure.
        estimate.high = max(estimate.high, min(1.0, float(logits.softmax(1).amax(1).mean())))
    # Confidence cannot fall below chance, and must still tell items apart near it.
    chance = 1 / len(classes)
    temperature = temperature_for(logits[jury.rows], max(estimate.value, 1.1 * chance))
    confidence, predicted = (logits / temperature).softmax(1).max(1)
    mix = predicted.bincount(minlength=len(classes)) / len(predicted)
    source_mix = features.counts / len(features.labels)
    unfamiliar = unfamiliar_rows(features, seed)

    def listed(rows: Tensor) -> list[report.Item]:
        return [
            report.Item(
                index=items.indexes[row],
                id=items.ids[row],
                label=classes[predicted[row]],
                confidence=float(confidence[row]),
            )
            for row in rows[:LISTED_ITEMS].tolist()
        ]

    return Assessment(
        report.Report(
            verdict=verdict,
            reason=reason,
            estimated_accuracy=estimate,
            candidates=candidates,
            class_mix=dict(zip(classes, mix.tolist(), strict=True)),
            source_class_mix=dict(zip(classes, source_mix.tolist(), strict=True)),
            shift=measure_shift(features, mix, source_mix, seed),
            source_accuracy=_source_accuracy(features, control),
            duplicates=duplicates,
            unfamiliar=report.Unfamiliar(count=len(unfamiliar), items=listed(unfamiliar)),
            least_sure=listed(confidence.argsort(stable=True)),
            confidence_histogram=torch.histc(confidence, 10, 0, 1).long().tolist(),
            projection=_projection(features, control, choice, outcome, predicted, seed),
        ),
        temperature,
    )


def _compare_with_control(
    outcome: Outcome, jury: Jury
) -> tuple[report.Verdict, str, list[report.Candidate]]:
    ours = jury.scores(outcome.target_logits[jury.rows].argmax(1))
    theirs = jury.scores(jury.by_control)
    estimate, control = ours["estimated_accuracy"], theirs["estimated_accuracy"]
    reason = (
        f"The job asked for {outcome.method}. Its estimated accuracy is {estimate:.1%}, "
        f"against {control:.1%} for the source-only control."
    )
    if outcome.trained_blocks:
        reason += " The estimate sees frozen features only, so label a sample to compare the two."
    elif estimate < control - _NOTABLE_LOSS:
        reason += " It probably did harm: try the method auto."
    candidates = [
        report.Candidate(method="control", scores=theirs, chosen=False),
        report.Candidate(method=outcome.method, scores=ours, chosen=True),
    ]
    return "source_only" if outcome.method == "source_only" else "adapted", reason, candidates


def _source_accuracy(features: Features, control: Control) -> dict[str, report.ClassAccuracy]:
    right = features.labels[control.held_out.argmax(1) == features.labels]
    hits = right.bincount(minlength=len(features.classes)).tolist()
    return {
        name: report.ClassAccuracy(count=count, accuracy=hit / count if count > 1 else None)
        for name, count, hit in zip(features.classes, features.counts.tolist(), hits, strict=True)
    }


def _projection(
    features: Features,
    control: Control,
    choice: Choice,
    outcome: Outcome | None,
    predicted: Tensor,
    seed: int,
) -> report.Projection:
    left, right = (
        sample_rows(len(rows), POINTS_PER_DOMAIN, seed)
        for rows in (features.source, features.target)
    )
    source, target = features.source[left], features.target[right]

    def picture(source_points: Tensor, target_points: Tensor, labels: Tensor) -> report.Picture:
        given, guessed = (
            [features.classes[k] for k in each.tolist()] for each in (features.labels[left], labels)
        )
        return draw(source_points, given, target_points, guessed)

    if outcome:
        after = outcome.source_embedding[left], outcome.target_embedding[right]
    else:
        after = _as_scored(
            choice.model, choice.features.source[left], choice.features.target[right]
        )
    plain = control.model
    return report.Projection(
        before=picture(plain.embed(source), plain.embed(target), plain.logits(target).argmax(1)),
        after=picture(*after, predicted[right]),
    )


def _as_scored(model: LinearModel, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    rows = torch.cat([source, target])
    points = model.logits(rows).log_softmax(1)
    if points.shape[1] == 2:
        # Two classes' scores lie on one line, so the features supply a second direction.
        margin = points.diff(dim=1)
        points = torch.cat([margin / margin.std().clamp_min(1e-6), 2 * model.embed(rows)], 1)
    return points[: len(source)], points[len(source) :]
