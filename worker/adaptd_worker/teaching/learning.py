"""Corrects a model with target labels, and cross-validates the result.

The untaught model's probabilities P are the prior mean of a Bayesian linear regression of the
labels Y on the space's points X, with no class as one more answer:

    F = P + X Σ X_Lᵀ (Y − P_L) / noise,   Σ = (X_Lᵀ X_L / noise + I)⁻¹.

With the leverage h = xᵀ Σ x / noise, a labelled item that is left out scores y − (y − f) / (1 − h).
Those scores calibrate the rest, and are all that may measure the model on a labelled item. The
smoothed points exist only for the target's own items, so a linear correction is then fitted to F.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.models.decision import Correction, Decided, Decision, add_terms
from adaptd.schemas.measured import Interval, wilson_interval
from adaptd_worker.assessment.calibrated import Calibrated, decide
from adaptd_worker.assessment.judges import EstimateConfig
from adaptd_worker.linear.calibration import likeliest_scale, temperature_for
from adaptd_worker.teaching.space import Space

_ITERATIONS = 60
_WEIGHT_DECAY = 0.01  # in all, not for each item
_LABEL_WEIGHT = 5.0  # of a given label, beside one that was spread


@dataclass(frozen=True)
class Lesson:
    classes: list[str]  # the untaught model's, then any new ones
    pooled: Tensor  # the items that labels spread over
    rows: Tensor  # those of them that have a label
    labels: Tensor  # positions in `classes`; one past the last is no class
    from_elsewhere: int = 0  # the last of `pooled`, which were labelled in earlier targets


@dataclass(frozen=True)
class Taught:
    model: Calibrated
    held_out: Decided  # for the lesson's labelled rows


def beliefs_of(decided: Decided, classes: int) -> Tensor:
    """The chance that each class, and last no class, is an item's true answer."""
    probabilities, unknown = decided.probabilities, decided.unknown_probability[:, None]
    # What confidence takes from the likeliest class is shared among all.
    sureness = (decided.confidence / probabilities.amax(1))[:, None]
    beliefs = sureness * probabilities + (1 - unknown - sureness) / probabilities.shape[1]
    return torch.cat([F.pad(beliefs, (0, classes - beliefs.shape[1])), unknown], 1)


def learn(untaught: Calibrated, lesson: Lesson, space: Space, config: EstimateConfig) -> Taught:
    rows, labels = lesson.rows, lesson.labels
    prior = beliefs_of(decide(untaught.decision, lesson.pooled), len(lesson.classes))
    scores, left_out = _regress(prior, lesson, space)
    scale = likeliest_scale(left_out, labels)
    accuracy = _accuracy(
        (scale * scores).softmax(1), untaught.known_accuracy, lesson, space, config
    )

    goal = (space.config.sharpness * scores).softmax(1)
    goal[rows] = _LABEL_WEIGHT * F.one_hot(labels, goal.shape[1]).float()
    correction = _fit_correction(untaught.decision, lesson.pooled, goal, space)
    old = untaught.decision
    novelty = old.novelty and old.novelty.for_classes(len(lesson.classes))
    decision = Decision(old.head, novelty, correction, old.trust)
    _calibrate(decision, correction, lesson.pooled, accuracy.value)
    model = Calibrated(decision, lesson.classes, untaught.pooled, accuracy)
    return Taught(model, _as_decided(left_out, scale, space.config.sharpness))


def _regress(prior: Tensor, lesson: Lesson, space: Space) -> tuple[Tensor, Tensor]:
    """Every item's scores, and the labelled items' when each is left out."""
    rows, truth = lesson.rows, F.one_hot(lesson.labels, prior.shape[1]).float()
    gains = space.points[rows] @ space.covariance(rows) / space.config.noise
    scores = prior + space.points @ (gains.T @ (truth - prior[rows]))
    leverage = (gains * space.points[rows]).sum(1, keepdim=True)
    return scores, truth - (truth - scores[rows]) / (1 - leverage)


def _accuracy(
    beliefs: Tensor, untaught: Interval, lesson: Lesson, space: Space, config: EstimateConfig
) -> Interval:
    """On items that have a class. Labels vouch only for the regions that they cover."""
    rows = space.among_own(lesson.rows, len(beliefs) - lesson.from_elsewhere)
    if not len(rows):
        return untaught
    value = min(1.0, float(beliefs[:, :-1].amax(1).sum() / beliefs[:, :-1].sum()))
    noise, half_width = wilson_interval(value, len(rows)), config.half_width(value)
    taught = Interval(
        value=value,
        low=max(0.0, min(noise.low, value - half_width)),
        high=min(1.0, max(noise.high, value + half_width)),
    )
    covered = space.coverage(rows) * min(1, len(rows) / space.config.covering_items)
    before = dict(untaught)
    return Interval(**{end: covered * at + (1 - covered) * before[end] for end, at in taught})


@torch.enable_grad()
def _fit_correction(untaught: Decision, pooled: Tensor, goal: Tensor, space: Space) -> Correction:
    """Logistic regression onto the soft labels `goal`, starting from the untaught model."""
    with torch.no_grad():
        logits, unknown = untaught.untaught(pooled)
    inputs = F.pad(space.components, (0, 1), value=0.1)
    weights = torch.zeros(goal.shape[1], inputs.shape[1], requires_grad=True)
    scales = torch.ones(2, requires_grad=True)
    unit = len(inputs) ** 0.5  # steps of one size then suit both kinds of parameter
    optimizer = torch.optim.LBFGS(
        [weights, scales], max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimizer.zero_grad()
        classes, no_class = add_terms(unit * inputs @ weights.T, scales, logits, unknown)
        with_class = classes.log_softmax(1) + F.logsigmoid(-no_class)[:, None]
        log_beliefs = torch.cat([with_class, F.logsigmoid(no_class)[:, None]], 1)
        penalty = _WEIGHT_DECAY * (unit * weights).square().sum() + (scales - 1).square().sum()
        total = (penalty - (goal * log_beliefs).sum()) / len(goal)
        total.backward()
        return total

    optimizer.step(loss)
    correction = Correction(pooled.shape[1], goal.shape[1] - 1).requires_grad_(False)
    correction.center.copy_(space.center)
    correction.scales.copy_(scales.detach())
    correction.linear.weight.copy_(unit * weights.detach()[:, :-1] @ space.axes.T)
    correction.linear.bias.copy_(unit * weights.detach()[:, -1] * 0.1)
    return correction


@torch.no_grad()
def _calibrate(decision: Decision, correction: Correction, pooled: Tensor, accuracy: float) -> None:
    logits, unknown = correction(pooled, *decision.untaught(pooled))
    temperature = temperature_for(logits[unknown <= unknown.min().clamp_min(0)], accuracy)
    for term in (correction.scales[:1], correction.linear.weight[:-1], correction.linear.bias[:-1]):
        term /= temperature


def _as_decided(scores: Tensor, scale: float, sharpness: float) -> Decided:
    beliefs, label = (scale * scores).softmax(1), scores[:, :-1].argmax(1)
    confidence = beliefs.gather(1, label[:, None])[:, 0]
    unknown = (sharpness * scores).softmax(1)[:, -1]
    return Decided(F.normalize(beliefs[:, :-1], p=1), label, confidence, unknown, unknown > 1)
