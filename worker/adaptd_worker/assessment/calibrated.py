"""A model whose confidence means the chance that its label is right."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from adaptd.models.decision import Decided, Decision
from adaptd.schemas.measured import Interval
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.assessment.selection import Selection
from adaptd_worker.features.pooled import ROWS_AT_ONCE
from adaptd_worker.linear.calibration import temperature_for


@dataclass(frozen=True)
class Calibrated:
    decision: Decision
    classes: list[str]
    pooled: Tensor  # of the items that it is being judged on
    known_accuracy: Interval  # on those of them that have a class

    @classmethod
    def of(cls, selection: Selection, baseline: Baseline) -> "Calibrated":
        fitted, judges = selection.fitted, selection.judges
        logits, accuracy = fitted.target_logits, judges.accuracy(fitted.target_labels)
        if len(fitted.tail) and fitted.head.shape.neck != "linear":
            # It may know what no judge can, and be as right as it is sure.
            accuracy.high = max(accuracy.high, min(1.0, float(logits.softmax(1).amax(1).mean())))
        accuracy.low *= 1 - baseline.unknown.suspected_share
        sureness = float(judges.votes(fitted.target_labels).mean())
        fitted.head.temperature.fill_(temperature_for(logits[baseline.blender.rows], sureness))
        decision = Decision(fitted.head, baseline.unknown_to(fitted).novelty, trust=judges.trust)
        return cls(decision, fitted.features.classes, fitted.features.target, accuracy)

    @cached_property
    def decided(self) -> Decided:
        return decide(self.decision, self.pooled)


@torch.no_grad()
def decide(decision: Decision, pooled: Tensor) -> Decided:
    chunks = [decision(chunk) for chunk in pooled.split(ROWS_AT_ONCE)]
    return Decided(*map(torch.cat, zip(*chunks, strict=True)))
