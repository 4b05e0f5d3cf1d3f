"""Which items to label next: first one from each region, then the doubtful ones."""

import torch
from torch import Tensor

from adaptd_worker.teaching.space import Space

_MOST_CHOSEN = 300


def choose(space: Space, beliefs: Tensor, labelled: Tensor, count: int) -> list[int]:
    """Rows among the first `count`, the most useful first.

    `beliefs` [items, answers] are probabilities. A doubtful item is worth its label as far as no
    earlier label, or choice, already speaks for it.
    """
    top = beliefs.topk(2).values
    doubt = (1 - top[:, 0] + top[:, 1]).clamp_min(1e-3)
    eligible, points = torch.arange(len(beliefs)) < count, space.points
    eligible[labelled] = False
    covering = _covering(space, labelled, eligible)
    covariance = space.covariance(labelled)
    variance = (points @ covariance * points).sum(1)
    chosen: list[int] = []
    for turn in range(min(_MOST_CHOSEN, int(eligible.sum()))):
        worth = torch.where(eligible, doubt * variance, -torch.inf)
        row = covering[turn] if turn < len(covering) else int(worth.argmax())
        chosen.append(row)
        eligible[row] = False
        # The posterior once that label is known, whatever it turns out to be.
        gain = covariance @ points[row]
        gain /= (points[row] @ gain + space.config.noise).sqrt()
        covariance -= gain.outer(gain)
        variance -= (points @ gain).square()
    return chosen


def _covering(space: Space, labelled: Tensor, eligible: Tensor) -> list[int]:
    """The most central item of each region that has no label, the largest region first."""
    region, likeness = space.regions
    rows = []
    for each in region.bincount().argsort(descending=True, stable=True):
        inside = eligible & (region == each)
        if inside.any() and each not in region[labelled]:
            rows.append(int(torch.where(inside, likeness, -torch.inf).argmax()))
    return rows
