"""Colour jitter and RandAugment, drawn for each image and applied to a whole batch.

torchvision's classes draw once for a batch, and one call for each image leaves a GPU waiting.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torchvision.transforms.v2 import functional as T

from adaptd.models.batch import send

Operation = Callable[[Tensor], Tensor]

# What brightness, contrast and saturation each move away from.
_NEUTRALS: tuple[Operation, ...] = (
    torch.zeros_like,
    lambda images: T.rgb_to_grayscale(images).mean((1, 2, 3), keepdim=True),
    T.rgb_to_grayscale,
)


def colour_jitter(images: Tensor, strength: float) -> Tensor:
    """Each image has factors of its own. Their order is drawn once for the batch."""
    factors = torch.empty(len(_NEUTRALS), len(images), 1, 1, 1).uniform_(1 - strength, 1 + strength)
    factors, values = send(factors, images.device), images.float()
    for kind in torch.randperm(len(_NEUTRALS)).tolist():
        values = _NEUTRALS[kind](values).lerp(values, factors[kind]).clamp(0, 255)
    return values.round().to(torch.uint8)


def rand_augment(images: Tensor) -> Tensor:
    """One of RandAugment's operations at magnitude 10 of 30. Images that drew alike go together."""
    operations, chances = zip(*_operations(images.shape[-1]), strict=True)
    drawn = torch.multinomial(torch.tensor(chances), len(images), replacement=True)
    order, counts = drawn.argsort(), drawn.bincount(minlength=len(operations))
    groups = images[send(order, images.device)].split(counts.tolist())
    done = [apply(group) for apply, group in zip(operations, groups, strict=True) if len(group)]
    return torch.cat(done)[send(order.argsort(), images.device)]


def _operations(side: int) -> list[tuple[Operation, float]]:
    """With their chances: an operation that can go two ways has half for each."""
    one_way: list[Operation] = [
        torch.clone,
        partial(T.posterize, bits=7),
        partial(T.solarize, threshold=170),
        T.autocontrast,
        T.equalize,
    ]
    two_way = [operation for sign in (1, -1) for operation in _signed_operations(side, sign)]
    return [(each, 1.0) for each in one_way] + [(each, 0.5) for each in two_way]


def _signed_operations(side: int, sign: int) -> list[Operation]:
    shear, shift = sign * math.degrees(math.atan(0.1)), sign * int(side * 50 / 331)
    affine = partial(T.affine, angle=0.0, translate=[0, 0], scale=1.0, shear=[0.0, 0.0])
    factor = 1 + sign * 0.3
    return [
        partial(affine, shear=[shear, 0.0], center=[0, 0]),
        partial(affine, shear=[0.0, shear], center=[0, 0]),
        partial(affine, translate=[shift, 0]),
        partial(affine, translate=[0, shift]),
        partial(T.rotate, angle=sign * 10.0),
        partial(T.adjust_brightness, brightness_factor=factor),
        partial(T.adjust_saturation, saturation_factor=factor),
        partial(T.adjust_contrast, contrast_factor=factor),
        partial(T.adjust_sharpness, sharpness_factor=factor),
    ]
