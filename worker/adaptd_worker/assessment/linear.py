"""The form every model on frozen features takes."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class LinearModel:
    center: Tensor  # [d]
    weight: Tensor  # [K, d]
    bias: Tensor  # [K]

    def embed(self, rows: Tensor) -> Tensor:
        return F.normalize(rows - self.center, dim=1)

    def logits(self, rows: Tensor) -> Tensor:
        return self.embed(rows) @ self.weight.T + self.bias
