"""Stepwise adaptive feature norm, with the paper's optional entropy term. See `afn`."""

from typing import Any

from torch import Tensor

from adaptd.catalog.method_options import SafnOptions
from adaptd_worker.methods.afn import FeatureNorm, start_head_small
from adaptd_worker.methods.entropy import entropy
from adaptd_worker.training.stage import Losses, Stage, Task


def stepwise_penalty(features: Tensor, norm_step: float) -> Tensor:
    """Always `norm_step`²: only its gradient, which lengthens each row of [B, d], matters."""
    norms = features.norm(dim=1)
    return (norms - norms.detach() - norm_step).square().mean()


class Stepwise(FeatureNorm[SafnOptions]):
    name = "safn"

    def penalty(self, features: Tensor) -> Tensor:
        return stepwise_penalty(features, self.options.norm_step)

    def losses(self, step: int) -> Losses:
        losses = self.source_losses(step)
        logits, losses["target_norm"] = self.target_logits_and_penalty(step)
        return losses | {"entropy": self.options.entropy_weight * entropy(logits).mean()}


def stages(task: Task[Any]) -> list[Stage[Any]]:
    start_head_small(task)
    return [Stepwise(task)]
