"""The batched views against torchvision's, image by image."""

from itertools import permutations, product

import pytest
import torch
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as T

from adaptd_worker.training.augmentation import random_crop, resample
from adaptd_worker.training.distortion import colour_jitter, rand_augment


@pytest.fixture
def images():
    torch.manual_seed(0)
    return torch.randint(20, 220, (200, 3, 20, 20), dtype=torch.uint8)


def test_random_crops_come_from_every_place_of_their_own_image(images):
    seen = set()
    for image, view in zip(images, random_crop(images, 18), strict=True):
        [place] = [
            (top, left, flipped)
            for top, left, flipped in product(range(3), range(3), (False, True))
            if T.crop(image, top, left, 18, 18).equal(view.flip(-1) if flipped else view)
        ]
        seen.add(place)
    assert len(seen) == 18


def test_resampling_is_cropping_and_resizing(images):
    boxes = [(0, 0, 20, 20), (3, 5, 9, 12), (14, 0, 6, 7), (19, 19, 1, 1)]
    views = resample(images[:4], torch.tensor(boxes), 16)
    for image, box, view in zip(images, boxes, views, strict=False):
        expected = T.resized_crop(image.float(), *box, [16, 16], antialias=False)
        assert (view - expected).abs().max() <= 0.51


def test_colour_jitter_is_torchvisions_with_factors_for_each_image(images):
    images, adjust = images[:8], (T.adjust_brightness, T.adjust_contrast, T.adjust_saturation)
    with torch.random.fork_rng(devices=[]):
        factors = torch.empty(3, 8).uniform_(0.6, 1.4)

    def one_by_one(order):
        for image, own in zip(images / 255, factors.T.tolist(), strict=True):
            for kind in order:
                image = adjust[kind](image, own[kind])
            yield 255 * image

    views = colour_jitter(images, 0.4)
    errors = [
        (views - torch.stack(list(one_by_one(o)))).abs().max() for o in permutations(range(3))
    ]
    assert min(errors) <= 0.51


def test_rand_augment_has_torchvisions_operations_and_keeps_images_in_place(images):
    pair, theirs = images[:2], v2.RandAugment(num_ops=1, magnitude=10)
    views = rand_augment(pair.repeat(300, 1, 1, 1))
    expected = torch.stack([theirs(pair) for _ in range(300)])
    for position in range(2):
        ours, reference = (
            each.flatten(1).float() for each in (views[position::2], expected[:, position])
        )
        differences = torch.cdist(ours, reference, p=torch.inf)
        # Each of either's views is one of the other's, but for rounding.
        assert differences.amin(0).max() <= 1 and differences.amin(1).max() <= 1
