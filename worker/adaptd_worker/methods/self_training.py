"""Class-balanced self-training, after Zou, Yu, Kumar and Wang (ECCV 2018).

Before each epoch the model labels the target. The surest share of each predicted class joins the
source, and that share grows from a half to nine tenths. A head that starts at random would only
confirm its own noise, so it spends the first quarter of the epochs on the source alone.
"""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.catalog.method_options import SelfTrainingOptions
from adaptd_worker.methods.source_only import SourceOnly
from adaptd_worker.training.stage import Losses, Stage, Task

_FIRST_SHARE, _LAST_SHARE = 0.5, 0.9


def surest_of_each_class(logits: Tensor, share: float) -> Tensor:
    """Rows of `logits` [N, K] that are among the surest `share` of their predicted class."""
    confidence, predicted = logits.log_softmax(1).max(1)
    kept = []
    for label in predicted.unique():
        rows = (predicted == label).nonzero()[:, 0]
        order = confidence[rows].argsort(descending=True, stable=True)
        kept.append(rows[order[: max(1, round(share * len(rows)))]])
    return torch.cat(kept)


class SelfTraining(Stage[SelfTrainingOptions]):
    name = "self_training"

    def before_epoch(self, epoch: int) -> None:
        logits = self.task.target.evaluate(self.task.network).logits
        share = _FIRST_SHARE + (_LAST_SHARE - _FIRST_SHARE) * epoch / max(1, self.epochs - 1)
        self._kept = surest_of_each_class(logits, share).cpu()
        self._pseudo_labels = logits.argmax(1)

    def losses(self, step: int) -> Losses:
        task, source_rows = self.task, self.source_rows(step)
        target_rows = self._kept[self.rows(len(self._kept), step, stream=1)]
        source, target = task.network.together(
            task.source.batch(source_rows), task.target.batch(target_rows)
        )
        pseudo_label_loss = F.cross_entropy(target.logits, self._pseudo_labels[target_rows])
        return {
            "source": F.cross_entropy(source.logits, task.labels[source_rows]),
            "pseudo_labels": self.options.target_weight * pseudo_label_loss,
        }


def stages(task: Task[Any]) -> list[Stage[Any]]:
    if task.network.head.shape.neck in ("linear", "adapter"):
        return [SelfTraining(task)]
    first = math.ceil(task.options.epochs / 4)
    return [SourceOnly(task, first), SelfTraining(task, max(1, task.options.epochs - first))]
