"""Augmented views of uint8 images [items, 3, height, width], made on the device that holds them."""

from collections.abc import Callable

import torch
from torch import Tensor
from torchvision.transforms import v2

from adaptd.models.manifest import ImagePreprocessing

View = Callable[[Tensor, int], Tensor]  # images, and the side to crop them to

_DISTORT = v2.Compose([v2.ColorJitter(0.4, 0.4, 0.4), v2.RandAugment(num_ops=2, magnitude=10)])


def with_margin(preprocessing: ImagePreprocessing) -> ImagePreprocessing:
    """The whole image at the papers' 256 for every 224, to crop from."""
    side = round(preprocessing.size * 256 / 224)
    return preprocessing.model_copy(update={"size": side, "resize": side, "squash": True})


def random_crop(images: Tensor, size: int) -> Tensor:
    return _each(images, v2.RandomCrop(size))


def resized_crop(images: Tensor, size: int) -> Tensor:
    return _each(images, v2.RandomResizedCrop(size))


def centre_crop(images: Tensor, size: int) -> Tensor:
    return _each(images, v2.CenterCrop(size))


def distorted(images: Tensor, size: int) -> Tensor:
    """FixMatch's strong view."""
    return _each(images, v2.Compose([v2.CenterCrop(size), _DISTORT]))


def _each(images: Tensor, transform: Callable[[Tensor], Tensor]) -> Tensor:
    """Draws the transform and a flip anew for each image."""
    views = torch.stack([transform(image) for image in images])
    flipped = (torch.rand(len(images), 1, 1, 1) < 0.5).to(images.device)
    return torch.where(flipped, views.flip(-1), views)
