"""The form every model on frozen features takes."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.features.pooled import ROWS_AT_ONCE


def embed(rows: Tensor, center: Tensor) -> Tensor:
    return F.normalize(rows - center, dim=1)


@dataclass(frozen=True)
class LinearModel:
    """Models of one job share a centre, so adding them adds their logits."""

    center: Tensor  # [d]
    weight: Tensor  # [K, d]
    bias: Tensor  # [K]

    def embed(self, rows: Tensor) -> Tensor:
        return embed(rows, self.center)

    def logits(self, rows: Tensor) -> Tensor:
        chunks = rows.split(ROWS_AT_ONCE)
        return torch.cat([F.linear(self.embed(chunk), self.weight, self.bias) for chunk in chunks])

    def with_offset(self, offset: Tensor) -> "LinearModel":
        return LinearModel(self.center, self.weight, self.bias + offset)

    def centred(self) -> "LinearModel":
        """With the same probabilities, and logits that sum to zero."""
        weight, bias = self.weight - self.weight.mean(0), self.bias - self.bias.mean()
        return LinearModel(self.center, weight, bias)

    def __mul__(self, factor: float) -> "LinearModel":
        return LinearModel(self.center, self.weight * factor, self.bias * factor)

    def __add__(self, other: "LinearModel") -> "LinearModel":
        return LinearModel(self.center, self.weight + other.weight, self.bias + other.bias)
