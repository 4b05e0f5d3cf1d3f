"""The source-only control: source labels, no class names, no target data.

It is ridge regression on centred unit features, which gives every item's leave-one-out score in
closed form. Those scores choose the penalty and calibrate the probabilities.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from adaptd.schemas.report import wilson_interval
from adaptd_worker.features.pooled import ROWS_AT_ONCE, Features, sample_rows
from adaptd_worker.linear.calibration import balanced_accuracy, likeliest_scale, spread
from adaptd_worker.linear.model import LinearModel
from adaptd_worker.linear.ridge import Ridge


@dataclass(frozen=True)
class ControlConfig:
    penalties: tuple[float, ...]  # those tried on the source
    shift_caution: float  # multiplies the best of them, which is too weak for another domain
    untested_spread: float  # of the logits, where classes have one item
    prior_weight: float  # of the source's class mix, which in full erases rare classes


@dataclass(frozen=True)
class Control:
    model: LinearModel
    prior: Tensor  # [K]: the part of the model's bias that stands for the class mix
    held_out: Tensor  # [n, K]: each source row's logits from a fit without it
    skill: float  # on those: 0 guessing or too few to tell, 1 never wrong
    untested: float  # the share of classes with a single item
    config: ControlConfig

    def as_sure_as(self, other: "Control") -> "Control":
        """Scaled so that its logits on the source spread as far as `other`'s do."""
        factor = spread(other.held_out - other.prior) / spread(self.held_out - self.prior)
        offset = (1 - factor) * self.prior
        model = (self.model * factor).with_offset(offset)
        return replace(self, model=model, held_out=self.held_out * factor + offset)


def fit_control(features: Features, config: ControlConfig, center: Tensor | None = None) -> Control:
    """`center` is the source's mean by default."""
    ridge, labels = Ridge(features, center), features.labels
    # An item that is alone in its class can only be wrong once it is left out.
    testable = (features.counts[labels] > 1).nonzero()[:, 0]
    tested = testable[sample_rows(len(testable))]
    rotated = ridge.rotated(tested)
    penalty = config.shift_caution * min(
        config.penalties,
        key=lambda each: float(ridge.left_out_residuals(tested, rotated, each).square().sum()),
    )
    chunks = torch.arange(len(labels)).split(ROWS_AT_ONCE)
    held_out = torch.cat([ridge.held_out(rows, penalty) for rows in chunks])
    model, log_mix = ridge.model(penalty), (features.counts / len(labels)).log()
    # Where classes could not be tested, a fixed spread of logits stands in.
    untested = float((features.counts == 1).float().mean())
    least = config.untested_spread * untested / spread(model.logits(features.source[chunks[0]]))
    scale = max(least, likeliest_scale(held_out[tested], labels[tested], log_mix), 1.0)
    skill = (1 - untested) * _skill(held_out[tested], labels[tested])
    prior = config.prior_weight * log_mix
    model = (model * scale).with_offset(prior)
    return Control(model, prior, held_out.mul_(scale).add_(prior), skill, untested, config)


def _skill(scores: Tensor, labels: Tensor) -> float:
    """The lower bound of balanced accuracy, as a share of the way from chance to perfection."""
    if not len(labels):
        return 0.0
    classes = scores.shape[1]
    lower_bound = wilson_interval(balanced_accuracy(scores, labels), len(labels)).low
    return max(0.0, (classes * lower_bound - 1) / (classes - 1))
