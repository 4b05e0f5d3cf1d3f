"""Estimates how often predictions are right, without target labels.

The judges are models that reach their probabilities by different routes. A prediction counts as
right with the mean probability that they give it.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from adaptd.schemas.report import Z_SCORE, Interval
from adaptd_worker.features.pooled import Features, sample_rows
from adaptd_worker.linear.control import Control
from adaptd_worker.linear.neighbours import Graph


@dataclass(frozen=True)
class EstimateConfig:
    """How far the estimate itself is off."""

    least_half_width: float
    half_width_per_error: float  # added for each point of estimated error
    untested_half_width: float  # the least when no class can be tested on the source


@dataclass(frozen=True)
class Judges:
    rows: Tensor  # the sample of the target that everything here is about
    opinions: list[Tensor]  # each judge's probabilities, [sample, K]
    graph: Graph
    by_control: Tensor  # the control's logits
    untested: float  # the share of classes on which no judge could be calibrated
    config: EstimateConfig

    @classmethod
    def of_control(
        cls,
        features: Features,
        control: Control,
        neighbours: int,
        config: EstimateConfig,
        seed: int,
    ) -> "Judges":
        """The control, with the source's class mix and without it."""
        rows = sample_rows(len(features.target), seed=seed)
        target = features.target[rows]
        graph, logits = Graph(control.model.embed(target), neighbours), control.model.logits(target)
        opinions = [logits.softmax(1), (logits - control.prior).softmax(1)]
        return cls(rows, opinions, graph, logits, control.untested, config)

    def accuracy(self, predicted: Tensor) -> Interval:
        """`predicted` has a label for every target row."""
        labels, config = predicted[self.rows, None], self.config
        votes = torch.stack([each.gather(1, labels).mean() for each in self.opinions])
        value = min(1.0, float(votes.mean()))
        bias = max(
            config.least_half_width + config.half_width_per_error * (1 - value),
            float(votes.max()) - value,
            config.untested_half_width * self.untested,
        )
        half_width = (bias**2 + Z_SCORE**2 * value * (1 - value) / len(labels)) ** 0.5
        return Interval(
            value=value, low=max(0.0, value - half_width), high=min(1.0, value + half_width)
        )

    def scores(self, predicted: Tensor) -> dict[str, float]:
        labels = predicted[self.rows]
        return {
            "estimated_accuracy": self.accuracy(predicted).value,
            "neighbour_agreement": self.graph.agreement(labels),
            "changed_labels": float((labels != self.by_control.argmax(1)).float().mean()),
        }
