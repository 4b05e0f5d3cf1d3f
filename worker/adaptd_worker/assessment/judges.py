"""Estimates how often predictions are right, without target labels.

The judges are models that reach their probabilities by different routes. A prediction counts as
right with the mean probability that they give it. That is an upper bound on a hard shift, where a
second opinion gives the lower one, and the estimate is their geometric mean above chance.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from adaptd.schemas.measured import Interval
from adaptd_worker.linear.blend import Blender


@dataclass(frozen=True)
class EstimateConfig:
    """How far the estimate itself is off."""

    least_half_width: float
    half_width_per_error: float  # added for each point of estimated error
    untested_half_width: float  # the least when no class can be tested on the source
    unchecked_retention: float  # assumed of a hard shift on which there is no second opinion

    def half_width(self, accuracy: float) -> float:
        return self.least_half_width + self.half_width_per_error * (1 - accuracy)


@dataclass(frozen=True)
class Judges:
    blender: Blender  # everything here is about its sample of the target
    opinions: list[Tensor]  # each judge's probabilities, [sample, K]
    retention: float  # the share of their accuracy above chance that a second opinion leaves
    config: EstimateConfig
    # How far the upper end reaches from the estimate to the judges' own. All the way where what was
    # lost may be another backbone's fault.
    reach: float

    @property
    def trust(self) -> float:
        return self.retention**0.5

    def votes(self, predicted: Tensor) -> Tensor:
        """Each judge's own estimate. `predicted` has a label for every target row."""
        labels = predicted[self.blender.rows, None]
        return torch.stack([each.gather(1, labels).mean() for each in self.opinions]).clamp(max=1)

    def accuracy(self, predicted: Tensor) -> Interval:
        """On the items that have a class, before the noise of a small target."""
        votes, chance = self.votes(predicted), 1 / self.opinions[0].shape[1]
        above_chance = max(0.0, float(votes.mean()) - chance)
        value = float(votes.mean()) - (1 - self.trust) * above_chance
        least = float(votes.mean()) - (1 - self.retention) * above_chance
        untested = self.config.untested_half_width * self.blender.control.untested
        half_width = max(self.config.half_width(value), untested)
        most = float(votes.max()) + self.config.least_half_width
        most = value + self.reach * (most - value)
        return Interval(
            value=value,
            low=max(0.0, min(value - half_width, least)),
            high=min(1.0, max(value + half_width, most)),
        )

    def scores(self, predicted: Tensor) -> dict[str, float]:
        blender, labels = self.blender, predicted[self.blender.rows]
        return {
            "estimated_accuracy": self.accuracy(predicted).value,
            "neighbour_agreement": blender.graph.agreement(labels),
            "changed_labels": float((labels != blender.by_control.argmax(1)).float().mean()),
        }
