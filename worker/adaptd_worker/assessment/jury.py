"""Estimates how often predictions are right, without target labels.

The jurors are models that reach their probabilities by different routes. A prediction counts as
right with the mean probability that they give it.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from adaptd.report import Z_SCORE, Interval
from adaptd_worker.assessment.graph import Graph

# How far the estimate itself is off: a floor, and a share of the estimated error rate.
_LEAST_REACH = 0.04
_REACH_PER_ERROR = 0.3
_UNTESTED_REACH = 0.4


@dataclass(frozen=True)
class Jury:
    rows: Tensor  # the sample of the target that everything here is about
    opinions: list[Tensor]  # each juror's probabilities, [sample, K]
    graph: Graph
    by_control: Tensor  # the control's labels
    untested: float  # the share of classes on which no juror could be calibrated

    def accuracy(self, predicted: Tensor) -> Interval:
        votes = torch.stack([each.gather(1, predicted[:, None]).mean() for each in self.opinions])
        value = min(1.0, float(votes.mean()))
        bias = max(_LEAST_REACH + _REACH_PER_ERROR * (1 - value), float(votes.max()) - value)
        bias = max(bias, _UNTESTED_REACH * self.untested)
        reach = (bias**2 + Z_SCORE**2 * value * (1 - value) / len(predicted)) ** 0.5
        return Interval(value=value, low=max(0.0, value - reach), high=min(1.0, value + reach))

    def scores(self, predicted: Tensor) -> dict[str, float]:
        return {
            "estimated_accuracy": self.accuracy(predicted).value,
            "neighbour_agreement": self.graph.agreement(predicted),
            "changed_labels": float((predicted != self.by_control).float().mean()),
        }
