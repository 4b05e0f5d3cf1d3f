"""Each target item's nearest neighbours, and whether they tend to share a class."""

import torch
import torch.nn.functional as F
from torch import Tensor

_QUERIES_AT_ONCE = 128


def most_similar(queries: Tensor, candidates: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The cosines and rows [N, count] of each query's nearest candidates, the nearest first."""
    directions = F.normalize(candidates, dim=1).T
    # Results that outlive each chunk would pin its freed memory, so they are allocated first.
    cosines = queries.new_empty(len(queries), count)
    found = queries.new_empty(len(queries), count, dtype=torch.long)
    scratch = queries.new_empty(_QUERIES_AT_ONCE, len(candidates))
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        rows = slice(start, start + _QUERIES_AT_ONCE)
        chunk = F.normalize(queries[rows], dim=1)
        similarity = torch.mm(chunk, directions, out=scratch[: len(chunk)])
        cosines[rows], found[rows] = similarity.topk(count)
    return cosines, found


class Graph:
    def __init__(self, points: Tensor, neighbours: int) -> None:
        centred = points - points.mean(0)
        _, found = most_similar(centred, centred, min(neighbours + 1, len(points)))
        # An item's nearest is itself, which only a lone item keeps.
        self._neighbours = found[:, 1:] if len(points) > 1 else found

    def alike(self, labels: Tensor) -> Tensor:
        """For each item, the share of its neighbours that have its label."""
        return (labels[self._neighbours] == labels[:, None]).float().mean(1)

    def agreement(self, labels: Tensor) -> float:
        """How often neighbours share a label: 0 as often as strangers do, 1 always."""
        shared = float(self.alike(labels).mean())
        chance = float((labels.bincount() / len(labels)).square().sum())
        return max(0.0, shared - chance) / max(1 - chance, 1e-6)

    def average(self, values: Tensor) -> Tensor:
        """The mean of `values` [m, K] over each item's nearest neighbours.

        Small classes would be outvoted by their surroundings, so they get fewer neighbours.
        """
        count = max(1, len(values) // (3 * values.shape[1]))
        return F.embedding_bag(self._neighbours[:, :count], values, mode="mean")

    def spread(self, values: Tensor, steps: int, share: float) -> Tensor:
        """Label spreading (Zhou et al., 2003): F ← (1 − α) Y + α · average(F), from F = Y."""
        spread = values
        for _ in range(steps):
            spread = values.lerp(self.average(spread), share)
        return spread
