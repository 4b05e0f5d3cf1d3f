"""Adaptive sharpness-aware minimisation, after Kwon, Kim, Park and Choi (ICML 2021)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from adaptd_worker.training.optimizers import compute_gradients, parameters_of
from adaptd_worker.training.stage import Losses


def ascent(weights: list[Tensor], gradients: list[Tensor], radius: float) -> list[Tensor]:
    """ε = ρ θ² g / ‖|θ| g‖, with one norm over all parameters."""
    scaled = [each * gradient for each, gradient in zip(weights, gradients, strict=True)]
    factor = radius / nn.utils.get_total_norm(scaled).clamp_min(1e-12)
    return [factor * each * product for each, product in zip(weights, scaled, strict=True)]


def sharpness_aware_step(
    optimizer: torch.optim.Optimizer, objective: Callable[[], Losses], radius: float
) -> Losses:
    """Steps from θ with the gradient at θ + ε, and returns the losses at θ."""
    losses = objective()
    compute_gradients(optimizer, losses)
    gradients = {p.data: p.grad for p in parameters_of(optimizer) if p.grad is not None}
    weights = list(gradients)
    before = [each.clone() for each in weights]
    for each, move in zip(weights, ascent(weights, list(gradients.values()), radius), strict=True):
        each.add_(move)
    compute_gradients(optimizer, objective())
    for each, original in zip(weights, before, strict=True):
        each.copy_(original)
    optimizer.step()
    return losses
