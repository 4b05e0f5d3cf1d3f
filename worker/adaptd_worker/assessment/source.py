"""The parts of a report that compare the target with the source's own items."""

from bisect import bisect
from dataclasses import replace
from typing import get_args

import torch
from torch import Tensor

from adaptd.schemas.report import ClassAccuracy, Level, Shift
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.assessment.projection import project
from adaptd_worker.assessment.report import Origin
from adaptd_worker.assessment.selection import Selection
from adaptd_worker.features.pooled import Features, sample_rows
from adaptd_worker.linear.control import Control, ControlConfig, fit_control

_LEVEL_LIMITS = (0.1, 0.5, 0.85)
_ROWS_TO_SEPARATE = 1000
_NOTABLE_RETENTION = 0.8


def origin_of(selection: Selection, baseline: Baseline, seed: int) -> Origin:
    features, fitted, second = baseline.features, selection.fitted, baseline.second
    findings = list(selection.findings)
    if not selection.is_adapted:
        findings.append("The source-only model was kept.")
    if second and selection.judges.retention < _NOTABLE_RETENTION:
        findings.append("A second backbone often disagrees, which lowers the estimate.")
    if suspected := baseline.unknown.suspected_share:
        findings.append(
            f"{suspected:.0%} of items are unlike the source: a class has moved far, or they have "
            "none."
        )
    shares = features.counts / len(features.labels)
    labels = fitted.target_labels[baseline.unknown.known_rows]
    origin = Origin(
        selection.is_adapted,
        findings,
        source_class_mix=dict(zip(features.classes, shares.tolist(), strict=True)),
        shift=_shift(features, labels, baseline.config.control, seed),
        candidates=selection.candidates,
        projection=project(baseline.fitted, fitted, seed),
    )
    return with_control(origin, features, baseline.control)


def with_control(origin: Origin, features: Features, control: Control) -> Origin:
    labels = control.model.logits(features.target).argmax(1)
    accuracy = _source_accuracy(features, control)
    return replace(origin, source_accuracy=accuracy, control_labels=labels)


def _shift(features: Features, labels: Tensor, config: ControlConfig, seed: int) -> Shift:
    """`labels` are those predicted for the target's items that have a class."""
    count = min(len(features.source), len(features.target), _ROWS_TO_SEPARATE)
    sides = [
        rows[sample_rows(len(rows), count, seed)] for rows in (features.source, features.target)
    ]
    domains = Features(
        torch.cat(sides), torch.arange(2).repeat_interleave(count), sides[1], [*"st"]
    )
    separability = fit_control(domains, config).skill
    before = features.counts / len(features.labels)
    change = float((labels.bincount(minlength=len(before)) / len(labels) - before).abs().sum() / 2)
    by_chance = float((before * (1 - before) / len(labels)).sqrt().sum() / 2)
    level = get_args(Level)[bisect(_LEVEL_LIMITS, max(separability, change - by_chance))]
    return Shift(level=level, separability=separability, class_mix_change=change)


def _source_accuracy(features: Features, control: Control) -> dict[str, ClassAccuracy]:
    right = features.labels[control.held_out.argmax(1) == features.labels]
    hits = right.bincount(minlength=len(features.classes)).tolist()
    return {
        name: ClassAccuracy(count=count, accuracy=hit / count if count > 1 else None)
        for name, count, hit in zip(features.classes, features.counts.tolist(), hits, strict=True)
    }
