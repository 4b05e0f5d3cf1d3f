"""Finds the target's items of no class, without labels.

Three witnesses say how familiar an item is: the control's top score, its likeness to the source's
clusters and, where names can be used, to a class's name. Each is scaled by its upper quartile on
the target, so a shift that wears down every item's evidence makes none unknown.

Two Gaussians of one variance are fitted to the sum. They always find two groups, so the target is
taken to be open only if every witness finds the lower group far less familiar than the upper. The
boundary then lies at the geometric mean of the two sides. Without names it is blurred, so a witness
is trained on the items that lie clearly on either side, with no class as one more class.
"""

import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.models.manifest import NoveltyShape
from adaptd.models.novelty import Novelty
from adaptd.schemas.measured import NO_CLASS
from adaptd_worker.features.pooled import ROWS_AT_ONCE, Features, sample_rows
from adaptd_worker.linear.calibration import balanced_accuracy
from adaptd_worker.linear.control import Control, fit_control
from adaptd_worker.linear.kmeans import summarize
from adaptd_worker.linear.model import LinearModel, embed

CLUSTERED_ROWS = 4096
_EM_ROUNDS = 50
_HALVINGS = 30


@dataclass(frozen=True)
class UnknownConfig:
    items_a_cluster: int
    source_clusters: int  # at most, or one a class
    target_clusters: int
    names_weight: float  # of names that are never wrong on the source; another witness has 1
    sharpness: float  # of an item's weights on the clusters, by cosine
    own_weight: float  # of an item's own familiarity, beside that of the clusters near it
    unknown_level: float  # the most that the lower mean may be, as a share of the upper
    # The same for the control or the names alone; for the clusters, without names and with them.
    score_level: float
    cluster_levels: tuple[float, float]
    # Without names, some share of items must be stranger still, and the lower group not too large.
    strange_level: float
    least_strange_share: float
    most_unknown_share: float
    moved_class_ratio: float  # of a class's familiar items to its strange ones
    highest_boundary: float
    clear_level: float  # the share of the boundary below which an item trains a witness
    trained_share: float  # of that witness in the sum
    fewest_items: int
    # In a target with none: the prior share among later items; the share of its own items that
    # the boundary passes, usually and where they are below `strange_level`.
    later_share: float
    closed_shares: tuple[float, float]


@dataclass(frozen=True)
class UnknownItems:
    novelty: Novelty
    probability: Tensor  # for each target row
    is_open: bool
    suspected_share: float  # of items that may have no class, and are not flagged

    @property
    def known_rows(self) -> Tensor:
        return ((self.probability <= 0.5) | (not self.is_open)).nonzero()[:, 0]


@dataclass(frozen=True)
class _Witness:
    model: LinearModel
    weight: float
    level: float


@torch.no_grad()
def find_unknown(
    features: Features,
    control: Control,
    names: LinearModel | None,
    config: UnknownConfig,
    earlier: UnknownItems | None = None,
) -> UnknownItems:
    """`earlier`, found on other features of the same items, says how many there are."""
    witnesses = _witnesses(features, control, names, config)
    rows = sample_rows(len(features.target), CLUSTERED_ROWS)
    target = features.target[rows]
    novelty = _familiarity_scorer(witnesses, target, len(features.classes), config)
    familiarity = novelty.familiarity(target)
    strangers = _strangers(novelty, target, witnesses, config)
    if earlier is None:
        is_open = bool(strangers.any()) and _have_no_class(strangers, novelty, target, config)
        suspected = 0.0 if is_open else float(strangers.mean())
    else:
        is_open, suspected = earlier.is_open, earlier.suspected_share
    if is_open:
        boundary = _open_boundary(familiarity, config)
        if names is None:
            sample = replace(features, target=target)
            trained = _trained_witness(sample, control, familiarity, boundary, config)
            weight = sum(each.weight for each in witnesses) / (1 / config.trained_share - 1)
            witnesses.append(_Witness(trained, weight, level=0))
            novelty = _familiarity_scorer(witnesses, target, len(features.classes), config)
            familiarity = novelty.familiarity(target)
            boundary *= 1 - config.trained_share
        slope = _slope(familiarity, boundary)
        if earlier is not None:
            boundary = _boundary_for(float(earlier.probability.mean()), familiarity, slope)
    else:
        boundary, slope = _closed_boundary(familiarity, config)
    novelty.slope.fill_(slope)
    novelty.boundary.fill_(boundary)
    log_odds = torch.cat([novelty(chunk) for chunk in features.target.split(ROWS_AT_ONCE)])
    return UnknownItems(novelty.requires_grad_(False), log_odds.sigmoid(), is_open, suspected)


def _witnesses(
    features: Features, control: Control, names: LinearModel | None, config: UnknownConfig
) -> list[_Witness]:
    model = control.model
    each = max(1, config.source_clusters // len(features.classes))
    sources = (model.embed(features.source[rows[:CLUSTERED_ROWS]]) for rows in features.by_class)
    centroids = torch.cat([summarize(points, config.items_a_cluster, each) for points in sources])
    by_clusters = LinearModel(model.center, centroids, torch.zeros(len(centroids)))
    # Between two classes the control's score passes through zero, so the clusters must tell.
    level = config.cluster_levels[names is not None]
    level = config.score_level if len(features.classes) == 2 and names is None else level
    witnesses = [
        _Witness(model.with_offset(-control.prior).centred(), 1, config.score_level),
        _Witness(by_clusters, 1, level),
    ]
    if names is not None:
        rows = sample_rows(len(features.labels))
        skill = balanced_accuracy(names.logits(features.source[rows]), features.labels[rows])
        witnesses.append(
            _Witness(names.centred(), config.names_weight * skill**4, config.score_level)
        )
    return witnesses


def _familiarity_scorer(
    witnesses: list[_Witness], target: Tensor, classes: int, config: UnknownConfig
) -> Novelty:
    points = F.normalize(target - target.mean(0), dim=1)
    centroids = summarize(points, config.items_a_cluster, config.target_clusters)
    shape = NoveltyShape(
        width=target.shape[1],
        prototypes=[len(each.model.bias) for each in witnesses],
        clusters=len(centroids),
        sharpness=config.sharpness,
        own_weight=config.own_weight,
    )
    novelty, total = Novelty(shape, classes), sum(each.weight for each in witnesses)
    for layer, witness in zip(novelty.witnesses, witnesses, strict=True):
        typical = witness.model.logits(target).amax(1).quantile(0.75).clamp_min(1e-3)
        scaled = witness.model * float(witness.weight / total / typical)
        layer.load_state_dict({"weight": scaled.weight, "bias": scaled.bias})
    novelty.source_center.copy_(witnesses[0].model.center)
    novelty.target_center.copy_(target.mean(0))
    novelty.centroids.copy_(centroids)
    likeness, nearest = (points @ centroids.T).max(1)
    sizes = nearest.bincount(minlength=len(centroids)).clamp_min(1)
    sums = nearest.bincount(novelty.testimony(target).sum(1), len(centroids))
    novelty.centroid_familiarity.copy_(sums / sizes)
    novelty.least_likeness.copy_(likeness.quantile(0.02))
    return novelty


def _strangers(
    novelty: Novelty, target: Tensor, witnesses: list[_Witness], config: UnknownConfig
) -> Tensor:
    """Each item's chance of the lower group; zeros unless every witness finds it strange."""
    lower = _lower_group(novelty.familiarity(target), config.unknown_level)
    testimony = novelty.testimony(target)
    below, above = (part @ testimony / part.sum() for part in (lower, 1 - lower))
    levels = torch.tensor([each.level for each in witnesses])
    is_group = len(lower) >= config.fewest_items and lower.mean() >= config.later_share
    return lower * bool(is_group and (below < levels * above).all())


def _have_no_class(lower: Tensor, novelty: Novelty, target: Tensor, config: UnknownConfig) -> bool:
    """Rather than a class that the shift has carried far. Names are not carried with it."""
    familiarity, testimony = novelty.familiarity(target), novelty.testimony(target)
    if testimony.shape[1] > 2:
        return True
    # A class with hardly a familiar item has more likely moved than been replaced.
    labels = novelty.witnesses[0](embed(target, novelty.source_center)).argmax(1)
    strangers, familiar = labels.bincount(lower), labels.bincount(1 - lower)
    if strangers[familiar < config.moved_class_ratio * strangers].sum() > strangers.sum() / 2:
        return False
    is_far = testimony[:, 1] < config.unknown_level * testimony[:, 1].quantile(0.75)
    strange = float((is_far & (familiarity < config.strange_level)).float().mean())
    return strange >= config.least_strange_share and bool(lower.mean() < config.most_unknown_share)


def _open_boundary(familiarity: Tensor, config: UnknownConfig) -> float:
    least = float(familiarity.min())
    boundary = max(0.5, least)
    for _ in range(_EM_ROUNDS):
        lower, upper = _means_beside(boundary, familiarity)
        boundary = max(least, min(config.highest_boundary, max(lower * upper, 0.0) ** 0.5))
    return boundary


def _trained_witness(
    features: Features,
    control: Control,
    familiarity: Tensor,
    boundary: float,
    config: UnknownConfig,
) -> LinearModel:
    """Each class's lead over no class. Items just below the boundary are left out."""
    is_known, no_class = familiarity > boundary, len(features.classes)
    is_clear = is_known | (
        familiarity <= max(config.clear_level * boundary, float(familiarity.min()))
    )
    labels = torch.where(is_known, control.model.logits(features.target).argmax(1), no_class)
    rows = features.first_of_each_class(ROWS_AT_ONCE)
    both = Features(
        torch.cat([features.source[rows], features.target[is_clear]]),
        torch.cat([features.labels[rows], labels[is_clear]]),
        features.target,
        [*features.classes, NO_CLASS],
    )
    model = fit_control(both, control.config, center=control.model.center).model
    weight, bias = model.weight[:-1] - model.weight[-1], model.bias[:-1] - model.bias[-1]
    return LinearModel(model.center, weight, bias)


def _slope(familiarity: Tensor, boundary: float) -> float:
    """That of the log odds between two Gaussians, one on each side."""
    lower, upper = _means_beside(boundary, familiarity)
    residuals = familiarity - torch.where(familiarity <= boundary, lower, upper)
    return max(upper - lower, 1e-3) / _variance(residuals)


def _means_beside(boundary: float, values: Tensor) -> tuple[float, float]:
    sides = values[values <= boundary], values[values > boundary]
    lower, upper = (float(side.mean()) if len(side) else boundary for side in sides)
    return lower, upper


def _closed_boundary(familiarity: Tensor, config: UnknownConfig) -> tuple[float, float]:
    """For the items of no class that may come later, supposed to be half as familiar."""
    usual = max(float(familiarity.mean()), 1e-3)
    slope = usual / 2 / _variance(familiarity - usual)
    supposed = 0.75 * usual + math.log(config.later_share / (1 - config.later_share)) / slope
    least, most = (_boundary_for(share, familiarity, slope) for share in config.closed_shares)
    return min(supposed, most, max(least, config.strange_level * usual)), slope


def _lower_group(values: Tensor, level: float) -> Tensor:
    """By EM, each value's chance of the lower of two Gaussians."""
    membership = (values < level).float()
    for _ in range(_EM_ROUNDS):
        membership = membership.clamp(1e-6, 1 - 1e-6)
        upper = float((1 - membership) @ values / (1 - membership).sum())
        lower = min(float(membership @ values / membership.sum()), level * upper)
        distances = (values - upper).square(), (values - lower).square()
        variance = _variance(distances[0].lerp(distances[1], membership).sqrt())
        evidence = (distances[0] - distances[1]) / (2 * variance)
        membership = (membership.mean().logit() + evidence).sigmoid()
    return membership.clamp(1e-6, 1 - 1e-6)


def _variance(residuals: Tensor) -> float:
    """With a floor, since a few alike items say little of how far others may stray."""
    return float(residuals.square().mean()) + 0.1 / len(residuals)


def _boundary_for(share: float, familiarity: Tensor, slope: float) -> float:
    """The one at which the mean chance of no class is `share`."""
    low, high = float(familiarity.min()) - 20 / slope, float(familiarity.max()) + 20 / slope
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_enough = (slope * (middle - familiarity)).sigmoid().mean() >= share
        low, high = (low, middle) if is_enough else (middle, high)
    return low
