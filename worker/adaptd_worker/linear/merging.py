"""Whether the blend has merged a class into another, rather than found it absent.

The items that a model gives to an absent class are strays among other labels. Those of a class
that has moved towards another lie together.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from adaptd_worker.linear.neighbours import Graph

_REMNANT = 0.25  # the most that is left of a class that was merged away
_FEWEST_ITEMS = 8


@dataclass(frozen=True)
class Group:
    """The least that counts as a class."""

    size: float  # as a share of the mean size of the classes that remain
    cohesion: float  # how often its items' neighbours are in it too


def has_merged(graph: Graph, before: Tensor, after: Tensor, least: Group) -> bool:
    """Whether the labels `after` lack a group that the labels `before` have."""
    classes = int(torch.maximum(before, after).max()) + 1
    sizes, left = (labels.bincount(minlength=classes) for labels in (before, after))
    remains = left > _REMNANT * sizes
    is_large = sizes >= max(_FEWEST_ITEMS, least.size * len(after) / int(remains.sum()))
    cohesion = before.bincount(graph.alike(before), classes) / sizes.clamp_min(1)
    return bool((~remains & is_large & (cohesion >= least.cohesion)).any())
