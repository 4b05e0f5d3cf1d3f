"""Hard adaptive feature norm. See `afn`.

Departure: the default radius follows the feature's width, since the paper's 25 suits its own head.
"""

from typing import Any

from torch import Tensor

from adaptd.catalog.method_options import HafnOptions
from adaptd_worker.methods.afn import FeatureNorm, start_head_small
from adaptd_worker.training.stage import Losses, Stage, Task

_RADIUS_PER_ROOT_WIDTH = 1.25


def hard_penalty(features: Tensor, radius: float) -> Tensor:
    """The squared gap between `radius` and the mean norm of the rows of [B, d]."""
    return (features.norm(dim=1).mean() - radius).square()


class HardOnSource(FeatureNorm[HafnOptions]):
    name = "source"

    def items_in_a_pass(self) -> int:
        return len(self.task.source)

    def penalty(self, features: Tensor) -> Tensor:
        radius = self.options.radius or _RADIUS_PER_ROOT_WIDTH * features.shape[1] ** 0.5
        return hard_penalty(features, radius)

    def losses(self, step: int) -> Losses:
        return self.source_losses(step)


class Hard(HardOnSource):
    name = "hafn"

    def items_in_a_pass(self) -> int:
        return len(self.task.target)

    def losses(self, step: int) -> Losses:
        return self.source_losses(step) | {"target_norm": self.target_logits_and_penalty(step)[1]}


def stages(task: Task[Any]) -> list[Stage[Any]]:
    start_head_small(task)
    return [HardOnSource(task, task.options.source_epochs), Hard(task)]
