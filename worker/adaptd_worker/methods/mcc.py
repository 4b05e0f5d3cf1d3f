"""Minimum class confusion: Jin, Wang, Long and Wang (ECCV 2020)."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from adaptd.catalog.method_options import MccOptions
from adaptd_worker.methods.cst import tsallis_over_classes
from adaptd_worker.training.stage import Losses, Stage, Task


def class_confusion(logits: Tensor) -> Tensor:
    """The mean off-diagonal share of the rows of Σ w p pᵀ, for [B, K] logits.

    Row k sums to Σ w p_k and its diagonal is Σ w p_k², so this is CST's entropy at α = 2.
    """
    return tsallis_over_classes(logits, alpha=2)


class MinimumClassConfusion(Stage[MccOptions]):
    name = "mcc"

    def losses(self, step: int) -> Losses:
        source, labels, target = self.both_domains(step)
        confusion = class_confusion(target.logits / self.options.temperature)
        return {
            "source": F.cross_entropy(source.logits, labels),
            "confusion": self.options.confusion_weight * confusion,
        }


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [MinimumClassConfusion(task)]
