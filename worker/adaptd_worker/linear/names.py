"""Class names as evidence, for backbones that have a text tower."""

import re
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.features.pooled import Features, sample_rows
from adaptd_worker.linear.calibration import balanced_accuracy, likeliest_scale
from adaptd_worker.linear.model import LinearModel

PROMPTS = ("a photo of a {}.", "an image of the {}.", "{}", 'the number "{}".')


@dataclass(frozen=True)
class NamesConfig:
    least_standard_errors: float  # by which names must beat guessing on the source
    shift_bonus: float  # a shift wears down what the source taught, and not what a name means


def name_prompts(classes: list[str]) -> list[list[str]]:
    """The texts to embed for `Features.names`: all classes in each prompt, or none for codes."""
    if _are_codes(classes):
        return []
    words = [re.sub(r"[\s_]+", " ", name).strip().lower() for name in classes]
    return [[prompt.format(word) for word in words] for prompt in PROMPTS]


def _are_codes(classes: list[str]) -> bool:
    """As in c1, c2: one stem and a number. Bare numbers may well be what the images show."""
    stems = {re.sub(r"\d+", "", name) for name in classes}
    return len(stems) == 1 and stems != {""}


def name_model(features: Features, center: Tensor, config: NamesConfig) -> LinearModel | None:
    """Likeness to each name, weighted by how well that predicts the source; None if it does not."""
    if features.names is None:
        return None
    names = F.normalize(features.names.mean(0), dim=1)
    rows = sample_rows(len(features.labels))
    likeness, labels = F.normalize(features.source[rows], dim=1) @ names.T, features.labels[rows]
    classes = len(features.classes)
    skill = (classes * balanced_accuracy(likeness, labels) - 1) / (classes - 1)
    # Arbitrary names fit a whole class by chance or not at all, so classes are what is counted.
    needed = config.least_standard_errors
    if skill < min(0.5, needed / classes**0.5) or len(labels) * (classes - 1) < needed**2:
        return None
    # A feature is its centre plus a unit vector times a length that varies little within a domain.
    target = features.target[sample_rows(len(features.target))]
    length, radius = target.norm(dim=1).mean(), (target - center).norm(dim=1).mean()
    model = LinearModel(center, names * radius / length, names @ center / length)
    # A name that misleads does so for its whole class, so weak names count for less still.
    return model * (config.shift_bonus * skill**2 * likeliest_scale(likeness, labels))
