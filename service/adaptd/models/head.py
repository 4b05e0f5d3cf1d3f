"""Everything after the backbone: pooled feature → class scores."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from adaptd.models.manifest import HeadShape


class Output(NamedTuple):
    trunk: Tensor  # the tail's output, the adapter included, before any bottleneck
    features: Tensor  # what the classifier reads
    logits: Tensor


class Head(nn.Module):
    """The `linear` and `adapter` necks centre the pooled feature and scale it to entries of about
    unit size; the adapter then adds a residual that starts at zero. The rest are the papers'.
    """

    center: Tensor
    temperature: Tensor

    def __init__(self, shape: HeadShape, classes: int) -> None:
        super().__init__()
        self.shape = shape
        self.scale = shape.width**0.5
        self.register_buffer("center", torch.zeros(shape.width))
        self.register_buffer("temperature", torch.ones(()))
        self.adapter = _adapter(shape) if shape.neck == "adapter" else None
        self.neck = _neck(shape)
        width = shape.neck_width if shape.neck == "bottleneck" else shape.width
        self.classifier = nn.Linear(width, classes)

    @torch.no_grad()
    def start_from(self, center: Tensor, weight: Tensor, bias: Tensor) -> None:
        """Makes the logits equal normalize(pooled − center) · weightᵀ + bias."""
        self.center.copy_(center)
        self.classifier.weight.copy_(weight / self.scale)
        self.classifier.bias.copy_(bias)

    def forward(self, pooled: Tensor) -> Output:
        trunk = pooled.float()
        if self.shape.neck in ("linear", "adapter"):
            trunk = F.normalize(trunk - self.center, dim=-1) * self.scale
        if self.adapter is not None:
            trunk = trunk + self.adapter(trunk)
        features = self.neck(trunk)
        return Output(trunk, features, self.classifier(features))


def _adapter(shape: HeadShape) -> nn.Module:
    up = nn.Linear(shape.neck_width, shape.width)
    nn.init.zeros_(up.weight)
    nn.init.zeros_(up.bias)
    return nn.Sequential(nn.Linear(shape.width, shape.neck_width), nn.GELU(), up)


def _neck(shape: HeadShape) -> nn.Module:
    if shape.neck == "bottleneck":
        width = shape.neck_width
        return nn.Sequential(nn.Linear(shape.width, width), nn.BatchNorm1d(width), nn.ReLU())
    return nn.BatchNorm1d(shape.width) if shape.neck == "batch_norm" else nn.Identity()
