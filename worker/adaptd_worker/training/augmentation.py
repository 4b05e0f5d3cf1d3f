"""Augmented views of uint8 images [items, 3, height, width], made on the device that holds them.

Each image has its own random draws, made on the CPU, and the whole batch is transformed at once.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.transforms import v2

from adaptd.models.batch import send
from adaptd.models.manifest import ImagePreprocessing
from adaptd_worker.training.distortion import colour_jitter, rand_augment

View = Callable[[Tensor, int], Tensor]  # images, and the side to crop them to

_AREAS, _ASPECTS = [0.08, 1.0], [3 / 4, 4 / 3]  # torchvision's, for a resized crop


def with_margin(preprocessing: ImagePreprocessing) -> ImagePreprocessing:
    """The whole image at the papers' 256 for every 224, to crop from."""
    side = round(preprocessing.size * 256 / 224)
    return preprocessing.model_copy(update={"size": side, "resize": side, "squash": True})


def random_crop(images: Tensor, size: int) -> Tensor:
    count, _, height, width = images.shape
    rows, columns = (
        send(torch.randint(side - size + 1, (count, 1)) + torch.arange(size), images.device)
        for side in (height, width)
    )
    each = torch.arange(count, device=images.device)
    crops = images[each[:, None, None], :, rows[:, :, None], columns[:, None, :]]
    return _flip_half(crops.permute(0, 3, 1, 2))


def resized_crop(images: Tensor, size: int) -> Tensor:
    draw = v2.RandomResizedCrop.get_params
    boxes = torch.tensor([draw(images, _AREAS, _ASPECTS) for _ in range(len(images))])
    return _flip_half(resample(images, boxes, size))


def centre_crop(images: Tensor, size: int) -> Tensor:
    return _flip_half(v2.functional.center_crop(images, [size]))


def distorted(images: Tensor, size: int) -> Tensor:
    """FixMatch's strong view."""
    return rand_augment(rand_augment(colour_jitter(centre_crop(images, size), 0.4)))


def resample(images: Tensor, boxes: Tensor, size: int) -> Tensor:
    """Each image's box (top, left, height, width), resized bilinearly to `size` square."""
    starts, lengths = send(boxes, images.device)[..., None].chunk(2, dim=1)
    steps = (torch.arange(size, device=images.device) + 0.5) / size
    # Pixel centres, [items, 2, size], kept inside the box as if it had been cut out first.
    rows, columns = (starts + (lengths * steps).clamp(min=0.5).minimum(lengths - 0.5)).unbind(1)
    height, width = images.shape[2:]
    across, down = torch.broadcast_tensors(columns[:, None] / width, rows[..., None] / height)
    grid = 2 * torch.stack([across, down], dim=-1) - 1
    return F.grid_sample(images.float(), grid, align_corners=False).round().to(torch.uint8)


def _flip_half(images: Tensor) -> Tensor:
    flipped = send(torch.rand(len(images), 1, 1, 1) < 0.5, images.device)
    return torch.where(flipped, images.flip(-1), images)
