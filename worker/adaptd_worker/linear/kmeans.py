"""Spherical k-means, seeded as in k-means++ (Arthur and Vassilvitskii, 2007)."""

import torch
import torch.nn.functional as F
from torch import Tensor

_ROUNDS = 8
# A bundle stores centroids, and the mean of fewer items would be nearly an item.
_FEWEST_MEMBERS = 3


def spread_out(points: Tensor, count: int, seed: int) -> Tensor:
    """Rows of unit `points` that lie far from each other: the best of a few draws each time."""
    random = torch.Generator().manual_seed(seed)
    rows, distances = [], torch.full((len(points),), 4.0)
    for _ in range(min(count, len(points))):
        drawn = torch.multinomial(distances.clamp_min(1e-9), 4, True, generator=random)
        nearer = torch.minimum(distances, 2 - 2 * points[drawn] @ points.T)
        best = nearer.sum(1).argmin()
        rows.append(drawn[best])
        distances = nearer[best]
    return torch.stack(rows)


def kmeans(points: Tensor, start: Tensor) -> Tensor:
    """Unit centroids of unit `points`. Tiny clusters are dropped, but for the largest."""
    centroids = start
    for _ in range(_ROUNDS):
        nearest = (points @ centroids.T).argmax(1)
        sizes = nearest.bincount(minlength=len(centroids))
        sums = torch.zeros_like(centroids).index_add_(0, nearest, points)
        centroids = F.normalize(sums[sizes >= min(_FEWEST_MEMBERS, int(sizes.max()))], dim=1)
    return centroids


def summarize(points: Tensor, items_each: int, most: int) -> Tensor:
    """Centroids of about `items_each` points. Rows are in hash order, so the first are random."""
    return kmeans(points, points[: max(1, min(most, len(points) // items_each))])
