"""Optimizers and learning-rate schedules, as the options name them."""

import math
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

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


def parameters_of(optimizer: torch.optim.Optimizer) -> list[Tensor]:
    return [weights for group in optimizer.param_groups for weights in group["params"]]


def compute_gradients(optimizer: torch.optim.Optimizer, losses: Mapping[str, Tensor]) -> None:
    """Of the losses' sum, for this optimizer's parameters and no others."""
    optimizer.zero_grad()
    torch.stack(list(losses.values())).sum().backward(inputs=parameters_of(optimizer))


def descend(
    optimizer: torch.optim.Optimizer, losses: Mapping[str, Tensor], max_norm: float | None = None
) -> None:
    compute_gradients(optimizer, losses)
    if max_norm is not None:
        nn.utils.clip_grad_norm_(parameters_of(optimizer), max_norm)
    optimizer.step()


def rate_factor(schedule: str, step: int, steps: int) -> float:
    if schedule == "inverse":
        return (1 + 0.001 * step) ** -0.75
    if schedule == "cosine":
        warmed = min(1.0, (step + 1) / (_WARM_UP_SHARE * steps))
        return warmed * (1 + math.cos(math.pi * step / steps)) / 2
    return 1.0
