"""The target's classes as Gaussian clusters with one covariance, fitted to pseudo-labels.

With target points x_i, class sizes n_k, source means s_k and the mean shift d of all classes,

    μ_k = (Σ_{i∈k} x_i + m (s_k + d)) / (n_k + m)
    S = Σ_i (x_i − μ_{y_i})(x_i − μ_{y_i})ᵀ + the source's own scatter + a ridge
    log p(k | x) = −N/2 (x − μ_k)ᵀ S⁻¹ (x − μ_k) + log(n_k + 1) + a term for μ_k's own variance,

where N counts the points in S. Each target item is scored by a fit that leaves it out, so a
pseudo-label cannot confirm itself.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.features.pooled import ROWS_AT_ONCE, Features, sample_rows
from adaptd_worker.linear.model import LinearModel, embed


@dataclass(frozen=True)
class ClusterConfig:
    source_mean_items: float  # m
    shrinkage: float  # the ridge, in units of a unit vector's mean variance for each dimension


class Clusters:
    def __init__(
        self, features: Features, center: Tensor, target: Tensor, config: ClusterConfig
    ) -> None:
        self._source_mean_items = config.source_mean_items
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
            + (config.shrinkage * self._count / len(center) + 0.5) * torch.eye(len(center))
        )

    def fit(self, labels: Tensor) -> tuple[LinearModel, Tensor]:
        """The log posterior as a model, and for each target item when it is left out."""
        member = F.one_hot(labels, len(self._means)).float()
        sizes, sums = member.sum(0), member.T @ self._points
        shift = (sums.sum(0) - sizes @ self._means) / len(labels)
        support = sizes + self._source_mean_items
        means = (sums + self._source_mean_items * (self._means + shift)) / support[:, None]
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
        offset = typical * sizes / support.square() - centres.square().sum(1)
        model = LinearModel(self._center, weight, self._count / 2 * offset + (sizes + 1).log())
        return model, held_out


def _left_out_distances(points: Tensor, centres: Tensor, member: Tensor, support: Tensor) -> Tensor:
    """Squared distances [m, K] under a scatter and a mean without the item.

    Inputs are whitened, so S = I. Leaving x out of its class moves that mean away, which multiplies
    r = x − μ by c = (n_k + m) / (n_k + m − 1), and takes c r rᵀ off S. By Sherman–Morrison,

        vᵀ (I − c r rᵀ)⁻¹ v = |v|² + c (v·r)² / (1 − h),  with the leverage h = c |r|².
    """
    inflation = support / (support - member)
    own_inflation = (member * inflation).sum(1, keepdim=True)
    residuals = points - member @ centres
    along = (residuals * points).sum(1, keepdim=True) - residuals @ centres.T
    leverage = own_inflation * residuals.square().sum(1, keepdim=True)
    plain = torch.cdist(points, centres).square()
    return inflation.square() * (
        plain + own_inflation * along.square() / (1 - leverage).clamp_min(0.05)
    )
