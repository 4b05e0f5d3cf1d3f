"""Ridge regression onto class indicators, with every item's leave-one-out residual.

Rows z_i are centred unit features less their weighted mean, targets are y_i = onehot − 1/K, and the
weights w_i = n / (K n_k) make every class count the same. With Σ w_i z_i z_iᵀ = V diag(s) Vᵀ,
the fit for any penalty λ is

    W = (Σ w_i y_i z_iᵀ) V diag(1 / (s + λ)) Vᵀ.

Item i has the leverage h_i = w_i (z_iᵀ V diag(1 / (s + λ)) Vᵀ z_i + 1/n), where 1/n is the
intercept's part. Left out of the fit, its residual is (y_i − W z_i) / (1 − h_i).
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.features.pooled import ROWS_AT_ONCE, Features
from adaptd_worker.linear.model import LinearModel, embed


class Ridge:
    def __init__(self, features: Features, center: Tensor | None = None) -> None:
        self._features = features
        self.center = features.source.mean(0) if center is None else center
        count, width = features.source.shape
        self._classes = len(features.classes)
        self._weights = (count / self._classes / features.counts)[features.labels, None]
        gram, sums = torch.zeros(width, width), torch.zeros(self._classes, width)
        for rows in torch.arange(count).split(ROWS_AT_ONCE):
            points = embed(features.source[rows], self.center)
            gram += points.T @ (self._weights[rows] * points)
            sums.index_add_(0, features.labels[rows], self._weights[rows] * points)
        self._mean = sums.sum(0) / count
        # In float32 this fails to converge on a CNN's sparse features.
        variances, axes = torch.linalg.eigh((gram - count * self._mean.outer(self._mean)).double())
        self._variances, self._axes = variances.float().clamp_min(0), axes.float()
        self._cross_moments = (sums - sums.mean(0)) @ self._axes

    def model(self, penalty: float) -> LinearModel:
        weight = self._cross_moments / (self._variances + penalty) @ self._axes.T
        return LinearModel(self.center, weight, -weight @ self._mean)

    def rotated(self, rows: Tensor) -> Tensor:
        """zᵀV"""
        return (embed(self._features.source[rows], self.center) - self._mean) @ self._axes

    def targets(self, rows: Tensor) -> Tensor:
        return F.one_hot(self._features.labels[rows], self._classes) - 1 / self._classes

    def left_out_residuals(self, rows: Tensor, rotated: Tensor, penalty: float) -> Tensor:
        damped = rotated / (self._variances + penalty)
        leverage = self._weights[rows] * (
            (damped * rotated).sum(1, keepdim=True) + 1 / len(self._weights)
        )
        residuals = self.targets(rows) - damped @ self._cross_moments.T
        return residuals / (1 - leverage).clamp_min(1e-4)

    def held_out(self, rows: Tensor, penalty: float) -> Tensor:
        """Left-out scores, as if the rest of the item's class had taken over its weight."""
        targets = self.targets(rows)
        size = self._features.counts[self._features.labels[rows], None]
        scores = targets - self.left_out_residuals(rows, self.rotated(rows), penalty)
        scores += targets / (self._classes * size - 1)
        return scores * (1 + (targets > 0) / (size - 1).clamp_min(1))
