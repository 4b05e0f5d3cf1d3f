"""Augmented views of uint8 images [items, 3, height, width], made on the device that holds them."""

import torch
from torch import Tensor
from torchvision.transforms import v2

from adaptd.models.manifest import ImagePreprocessing

_DISTORT = v2.Compose([v2.ColorJitter(0.4, 0.4, 0.4), v2.RandAugment(num_ops=2, magnitude=10)])


def with_margin(preprocessing: ImagePreprocessing) -> ImagePreprocessing:
    """The whole image at the papers' 256 for every 224, to crop from."""
    side = round(preprocessing.size * 256 / 224)
    return preprocessing.model_copy(update={"size": side, "resize": side, "squash": True})


def crop_and_flip(images: Tensor, size: int) -> Tensor:
    corners = torch.randint(images.shape[-1] - size + 1, (len(images), 2)).tolist()
    crops = torch.stack(
        [
            image[:, y : y + size, x : x + size]
            for image, (y, x) in zip(images, corners, strict=True)
        ]
    )
    flipped = (torch.rand(len(images), 1, 1, 1) < 0.5).to(images.device)
    return torch.where(flipped, crops.flip(-1), crops)


def distort(images: Tensor) -> Tensor:
    """FixMatch's strong view, drawn anew for each image."""
    return torch.stack([_DISTORT(image) for image in images])
