"""The target's classes as Gaussian clusters with one covariance, fitted to pseudo-labels.

Each target item is scored by a fit that leaves it out, so a pseudo-label cannot confirm itself.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.assessment.features import ROWS_AT_ONCE, Features, sample_rows
from adaptd_worker.assessment.linear import LinearModel, embed

# A class's source mean, moved by the shift that all classes share, counts as this many items.
_SOURCE_MEAN_ITEMS = 5.0
# Added to the covariance, in units of a unit vector's mean variance for each dimension.
_SHRINKAGE = 2.5


class Clusters:
    def __init__(self, features: Features, center: Tensor, target: Tensor) -> None:
        self._center, self._points = center, embed(target, center)
        self._means = torch.zeros(len(features.classes), len(center))
        for rows in torch.arange(len(features.labels)).split(ROWS_AT_ONCE):
            points = embed(features.source[rows], center)
            self._means.index_add_(0, features.labels[rows], points)
        self._means /= features.counts[:, None]
        rows = sample_rows(len(features.labels))
        residuals = embed(features.source[rows], center) - self._means[features.labels[rows]]
        self._count = len(rows) + len(target)
        self._fixed_scatter = (
            residuals.T @ residuals
            + self._points.T @ self._points
            + (_SHRINKAGE * self._count / len(center) + 0.5) * torch.eye(len(center))
        )

    def fit(self, labels: Tensor) -> tuple[LinearModel, Tensor]:
        """The log posterior as a model, and for each target item when it is left out."""
        member = F.one_hot(labels, len(self._means)).float()
        sizes, sums = member.sum(0), member.T @ self._points
        shift = (sums.sum(0) - sizes @ self._means) / len(labels)
        support = sizes + _SOURCE_MEAN_ITEMS
        means = (sums + _SOURCE_MEAN_ITEMS * (self._means + shift)) / support[:, None]
        scatter = self._fixed_scatter - sums.T @ means - means.T @ (sums - sizes[:, None] * means)
        root = torch.linalg.cholesky(scatter)
        points, centres = (
            torch.linalg.solve_triangular(root.T, rows, upper=True, left=False)
            for rows in (self._points, means)
        )
        distances = _left_out_distances(points, centres, member, support)
        # The mean of few items is noisy, and so seems farther from everything than it is.
        typical = (distances * member).sum(1).mean()
        noise = typical * (sizes - member) / (support - member).square()
        held_out = self._count / 2 * (noise - distances) + (sizes - member + 1).log()

        weight = self._count * torch.cholesky_solve(means.T, root).T
        reach = typical * sizes / support.square() - centres.square().sum(1)
        model = LinearModel(self._center, weight, self._count / 2 * reach + (sizes + 1).log())
        return model, held_out


def _left_out_distances(points: Tensor, centres: Tensor, member: Tensor, support: Tensor) -> Tensor:
    """Squared distances [m, K] under a scatter and a mean without the item (Sherman–Morrison)."""
    stretch = support / (support - member)
    own_stretch = (member * stretch).sum(1, keepdim=True)
    residuals = points - member @ centres
    along = (residuals * points).sum(1, keepdim=True) - residuals @ centres.T
    room = (1 - own_stretch * residuals.square().sum(1, keepdim=True)).clamp_min(0.05)
    plain = torch.cdist(points, centres).square()
    return stretch.square() * (plain + own_stretch * along.square() / room)
