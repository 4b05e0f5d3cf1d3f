"""Builds a job's report and calibrates its model, without target labels."""

from dataclasses import dataclass

import torch
from torch import Tensor

from adaptd.models.decision import Decision
from adaptd.schemas import report
from adaptd_worker.assessment.projection import project
from adaptd_worker.assessment.shift import measure_shift, unfamiliar_rows
from adaptd_worker.assessment.verdict import Selection
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.calibration import temperature_for
from adaptd_worker.linear.control import Control
from adaptd_worker.training.fitted import Fitted

LISTED_ITEMS = 24


@dataclass(frozen=True)
class TargetItems:
    """For each target row, the id and upload position of the first item with that content."""

    ids: list[str]
    indexes: list[int]


@torch.no_grad()
def assess(
    selection: Selection,
    baseline: Fitted,
    control: Control,
    items: TargetItems,
    duplicates: report.Duplicates,
    seed: int,
) -> report.Report:
    """Also sets the temperature of the selected model's head."""
    fitted, judges, features = selection.fitted, selection.judges, baseline.features
    classes, logits = features.classes, fitted.target_logits
    estimate = judges.accuracy(fitted.target_labels)
    if len(fitted.tail) and fitted.head.shape.neck != "linear":
        # It may know what no judge can, and be as right as it is sure.
        estimate.high = max(estimate.high, min(1.0, float(logits.softmax(1).amax(1).mean())))
    # Confidence cannot fall below chance, and must still tell items apart near it.
    chance = 1 / len(classes)
    temperature = temperature_for(logits[judges.rows], max(estimate.value, 1.1 * chance))
    fitted.head.temperature.fill_(temperature)
    _, predicted, confidence = Decision(fitted.head)(fitted.features.target)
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

    return report.Report(
        verdict=selection.verdict,
        reason=selection.reason,
        estimated_accuracy=estimate,
        candidates=selection.candidates,
        class_mix=dict(zip(classes, mix.tolist(), strict=True)),
        source_class_mix=dict(zip(classes, source_mix.tolist(), strict=True)),
        shift=measure_shift(features, mix, source_mix, control.config, seed),
        source_accuracy=_source_accuracy(features, control),
        duplicates=duplicates,
        unfamiliar=report.Unfamiliar(count=len(unfamiliar), items=listed(unfamiliar)),
        least_sure=listed(confidence.argsort(stable=True)),
        confidence_histogram=torch.histc(confidence, 10, 0, 1).long().tolist(),
        projection=project(baseline, fitted, seed),
    )


def _source_accuracy(features: Features, control: Control) -> dict[str, report.ClassAccuracy]:
    right = features.labels[control.held_out.argmax(1) == features.labels]
    hits = right.bincount(minlength=len(features.classes)).tolist()
    return {
        name: report.ClassAccuracy(count=count, accuracy=hit / count if count > 1 else None)
        for name, count, hit in zip(features.classes, features.counts.tolist(), hits, strict=True)
    }
