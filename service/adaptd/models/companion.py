"""A second image backbone, whose features a model reads after those of its first."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from adaptd.models.backbone import Backbone
from adaptd.models.manifest import ImagePreprocessing
from adaptd.models.parts import Segment


class _Resize(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def forward(self, pixels: Tensor, mask: Tensor | None = None) -> Tensor:
        return F.interpolate(pixels.float(), (self._size, self._size), mode="bilinear")


class Joined(nn.Module):
    """Both backbones on the same pixels."""

    def __init__(self, first: Segment, second: Segment, scale: float) -> None:
        super().__init__()
        self.first, self.second, self._scale = first, second, scale

    def forward(self, pixels: Tensor, mask: Tensor | None = None) -> Tensor:
        return join(self.first(pixels), self.second(pixels), self._scale)


def join(first: Tensor, second: Tensor, scale: float) -> Tensor:
    return torch.cat([first.float(), scale * second.float()], 1)


def companion_parts(backbone: Backbone, preprocessing: ImagePreprocessing) -> Segment:
    """They read pixels that were prepared for the first backbone, so a model has one input."""
    parts = backbone.load_parts(preprocessing, with_mean_token=True)
    return Segment([_Resize(preprocessing.size), *parts])
