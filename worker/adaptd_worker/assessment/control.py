"""The source-only control: source labels, no class names, no target data.

It is ridge regression on centred unit features, which gives every item's leave-one-out score in
closed form. Those scores choose the penalty and calibrate the probabilities.
"""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.report import wilson_interval
from adaptd_worker.assessment.calibration import balanced_accuracy, likeliest_scale, spread
from adaptd_worker.assessment.features import ROWS_AT_ONCE, Features, sample_rows
from adaptd_worker.assessment.linear import LinearModel, embed

_PENALTIES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# The penalty that suits the source is too weak for data from anywhere else.
_SHIFT_CAUTION = 4
_UNTESTED_SPREAD = 3.0
# The source's class mix is only half believed: in full, it erases rare classes.
_PRIOR_WEIGHT = 0.5


@dataclass(frozen=True)
class Control:
    model: LinearModel
    prior: Tensor  # [K]: the part of the model's bias that stands for the class mix
    held_out: Tensor  # [n, K]: each source row's logits from a fit without it
    skill: float  # on those: 0 guessing or too few to tell, 1 never wrong
    untested: float  # the share of classes with a single item

    def as_sure_as(self, other: "Control") -> "Control":
        """Scaled so that its logits on the source spread as far as `other`'s do."""
        factor = spread(other.held_out - other.prior) / spread(self.held_out - self.prior)
        offset = (1 - factor) * self.prior
        model = (self.model * factor).with_offset(offset)
        return replace(self, model=model, held_out=self.held_out * factor + offset)


class _Ridge:
    """The fit for any penalty, from one eigendecomposition. Every class weighs the same."""

    def __init__(self, features: Features) -> None:
        self._features, self.center = features, features.source.mean(0)
        count, width = features.source.shape
        self._classes = len(features.classes)
        self._weights = (count / self._classes / features.counts)[features.labels, None]
        gram, sums = torch.zeros(width, width), torch.zeros(self._classes, width)
        for rows in torch.arange(count).split(ROWS_AT_ONCE):
            points = embed(features.source[rows], self.center)
            gram += points.T @ (self._weights[rows] * points)
            sums.index_add_(0, features.labels[rows], self._weights[rows] * points)
        self._mean = sums.sum(0) / count
        # In float32 this fails to converge on a CNN's sparse features.
        variances, axes = torch.linalg.eigh((gram - count * self._mean.outer(self._mean)).double())
        self._variances, self._axes = variances.float().clamp_min(0), axes.float()
        self._pull = (sums - sums.mean(0)) @ self._axes

    def model(self, penalty: float) -> LinearModel:
        weight = self._pull / (self._variances + penalty) @ self._axes.T
        return LinearModel(self.center, weight, -weight @ self._mean)

    def rotated(self, rows: Tensor) -> Tensor:
        return (embed(self._features.source[rows], self.center) - self._mean) @ self._axes

    def goals(self, rows: Tensor) -> Tensor:
        return F.one_hot(self._features.labels[rows], self._classes) - 1 / self._classes

    def misses(self, rows: Tensor, rotated: Tensor, penalty: float) -> Tensor:
        """Goal minus score, for each of `rows` when it is left out of the fit."""
        damped = rotated / (self._variances + penalty)
        leverage = (damped * rotated).sum(1, keepdim=True) + 1 / len(self._weights)
        room = (1 - self._weights[rows] * leverage).clamp_min(1e-4)
        return (self.goals(rows) - damped @ self._pull.T) / room

    def held_out(self, rows: Tensor, penalty: float) -> Tensor:
        """Left-out scores, as if the rest of the item's class had taken over its weight."""
        goals = self.goals(rows)
        size = self._features.counts[self._features.labels[rows], None]
        scores = goals - self.misses(rows, self.rotated(rows), penalty)
        scores += goals / (self._classes * size - 1)
        return scores * (1 + (goals > 0) / (size - 1).clamp_min(1))


def fit_control(features: Features) -> Control:
    ridge, labels = _Ridge(features), features.labels
    # An item that is alone in its class can only be wrong once it is left out.
    testable = (features.counts[labels] > 1).nonzero()[:, 0]
    tested = testable[sample_rows(len(testable))]
    rotated = ridge.rotated(tested)
    penalty = _SHIFT_CAUTION * min(
        _PENALTIES, key=lambda each: float(ridge.misses(tested, rotated, each).square().sum())
    )
    chunks = torch.arange(len(labels)).split(ROWS_AT_ONCE)
    held_out = torch.cat([ridge.held_out(rows, penalty) for rows in chunks])
    model, log_mix = ridge.model(penalty), (features.counts / len(labels)).log()
    # Where classes could not be tested, a fixed spread of logits stands in.
    untested = float((features.counts == 1).float().mean())
    least = _UNTESTED_SPREAD * untested / spread(model.logits(features.source[chunks[0]]))
    scale = max(least, likeliest_scale(held_out[tested], labels[tested], log_mix), 1.0)
    skill = (1 - untested) * _skill(held_out[tested], labels[tested])
    prior = _PRIOR_WEIGHT * log_mix
    model = (model * scale).with_offset(prior)
    return Control(model, prior, held_out.mul_(scale).add_(prior), skill, untested)


def _skill(scores: Tensor, labels: Tensor) -> float:
    """The lower bound of balanced accuracy, as a share of the way from chance to perfection."""
    if not len(labels):
        return 0.0
    classes = scores.shape[1]
    surely = wilson_interval(balanced_accuracy(scores, labels), len(labels)).low
    return max(0.0, (classes * surely - 1) / (classes - 1))
