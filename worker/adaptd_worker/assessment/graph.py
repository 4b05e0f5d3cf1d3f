"""Each target item's nearest neighbours, and whether they tend to share a class."""

import torch
import torch.nn.functional as F
from torch import Tensor

_NEIGHBOURS = 10
_QUERIES_AT_ONCE = 512


class Graph:
    def __init__(self, points: Tensor) -> None:
        directions = F.normalize(points - points.mean(0), dim=1)
        count = min(_NEIGHBOURS, max(1, len(points) - 1))
        found = []
        for rows in torch.arange(len(points)).split(_QUERIES_AT_ONCE):
            similarity = (directions[rows] @ directions.T).scatter_(1, rows[:, None], -2.0)
            found.append(similarity.topk(count).indices)
        self._neighbours = torch.cat(found)

    def agreement(self, labels: Tensor) -> float:
        """How often neighbours share a label: 0 as often as strangers do, 1 always."""
        shared = float((labels[self._neighbours] == labels[:, None]).float().mean())
        chance = float((labels.bincount() / len(labels)).square().sum())
        return max(0.0, shared - chance) / max(1 - chance, 1e-6)

    def average(self, values: Tensor) -> Tensor:
        """The mean of `values` [m, K] over each item's nearest neighbours.

        Small classes would be outvoted by their surroundings, so they get fewer neighbours.
        """
        count = max(1, len(values) // (3 * values.shape[1]))
        return F.embedding_bag(self._neighbours[:, :count], values, mode="mean")
