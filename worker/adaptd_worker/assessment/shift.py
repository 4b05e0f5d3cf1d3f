"""How far the target lies from the source, as a whole and item by item."""

from bisect import bisect
from typing import Literal

import torch
from torch import Tensor

from adaptd.schemas.report import Shift
from adaptd_worker.features.pooled import Features, sample_rows
from adaptd_worker.linear.control import ControlConfig, fit_control
from adaptd_worker.linear.neighbours import most_similar

_LEVELS: tuple[Literal["none", "small", "moderate", "large"], ...] = (
    "none",
    "small",
    "moderate",
    "large",
)
_LEVEL_LIMITS = (0.1, 0.5, 0.85)
_ROWS_TO_SEPARATE = 1000
_FAMILIAR_ROWS = 4096
_MAD_TO_DEVIATION = 1.4826


def measure_shift(
    features: Features, mix: Tensor, source_mix: Tensor, config: ControlConfig, seed: int
) -> Shift:
    count = min(len(features.source), len(features.target), _ROWS_TO_SEPARATE)
    sides = [
        rows[sample_rows(len(rows), count, seed)] for rows in (features.source, features.target)
    ]
    domains = torch.arange(2).repeat_interleave(count)
    separability = fit_control(
        Features(torch.cat(sides), domains, sides[1], ["s", "t"]), config
    ).skill
    change = float((mix - source_mix).abs().sum() / 2)
    by_chance = float((source_mix * (1 - source_mix) / len(features.target)).sqrt().sum() / 2)
    level = _LEVELS[bisect(_LEVEL_LIMITS, max(separability, change - by_chance))]
    return Shift(level=level, separability=separability, class_mix_change=change)


def unfamiliar_rows(features: Features, seed: int) -> Tensor:
    """Target rows far from every source item, by the source's standard and by the target's own.

    The second standard keeps a shift that moves every item from listing them all.
    """
    known = features.source[sample_rows(len(features.source), _FAMILIAR_ROWS, seed)]
    nearness = most_similar(features.target, known, 1)[0][:, 0]
    # A source item's nearest is itself, so its second nearest is the one to compare with.
    usual = most_similar(known[:_ROWS_TO_SEPARATE], known, 2)[0][:, 1].quantile(0.02)
    middle = nearness.median()
    deviation = _MAD_TO_DEVIATION * (nearness - middle).abs().median()
    count = int((nearness < min(usual, middle - 3 * deviation)).sum())
    return nearness.argsort(stable=True)[:count]
