"""Optimizers and learning-rate schedules, as the options name them."""

import math
from collections.abc import Iterable

import torch
from torch import nn

from adaptd.catalog.options import TrainingOptions

_WARM_UP_SHARE = 0.1


def make_optimizer(
    options: TrainingOptions, pretrained: Iterable[nn.Parameter], new: Iterable[nn.Parameter]
) -> torch.optim.Optimizer:
    rate, decay = options.learning_rate, options.weight_decay
    groups = [
        {"params": [p for p in pretrained if p.requires_grad], "lr": rate * options.backbone_rate},
        {"params": [p for p in new if p.requires_grad], "lr": rate},
    ]
    if options.optimizer == "adamw":
        return torch.optim.AdamW(groups, weight_decay=decay, fused=True)
    nesterov = options.optimizer == "nesterov"
    return torch.optim.SGD(
        groups, momentum=0.9, weight_decay=decay, nesterov=nesterov, foreach=True
    )


def rate_factor(schedule: str, step: int, steps: int) -> float:
    if schedule == "inverse":
        return (1 + 0.001 * step) ** -0.75
    if schedule == "cosine":
        warmed = min(1.0, (step + 1) / (_WARM_UP_SHARE * steps))
        return warmed * (1 + math.cos(math.pi * step / steps)) / 2
    return 1.0
