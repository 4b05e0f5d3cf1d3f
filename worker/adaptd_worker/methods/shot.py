"""Source hypothesis transfer: Liang, Hu and Feng (ICML 2020).

Departure: the classifier is a plain linear layer, without weight normalisation.
"""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from adaptd.catalog.method_options import ShotOptions
from adaptd_worker.methods.entropy import entropy
from adaptd_worker.methods.neighbours import labels_by_centres
from adaptd_worker.methods.source_only import SourceOnly
from adaptd_worker.training.stage import Losses, Stage, Task


def diversity(logits: Tensor) -> Tensor:
    """The entropy of the mean prediction of [B, K] logits."""
    return entropy(logits.log_softmax(1).logsumexp(0))


class HypothesisTransfer(Stage[ShotOptions]):
    name = "shot"

    def begin(self) -> None:
        self.task.network.head.classifier.requires_grad_(False)
        super().begin()

    def before_epoch(self, epoch: int) -> None:
        target = self.task.target.evaluate(self.task.network)
        self._pseudo_labels = labels_by_centres(target.features, target.logits)

    def losses(self, step: int) -> Losses:
        options, rows = self.options, self.target_rows(step)
        logits = self.task.network(self.task.target.batch(rows)).logits
        pseudo_label_loss = F.cross_entropy(logits, self._pseudo_labels[rows])
        return {
            "entropy": options.entropy_weight * entropy(logits).mean(),
            "diversity": -options.diversity_weight * diversity(logits),
            "pseudo_labels": options.target_weight * pseudo_label_loss,
        }


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [SourceOnly(task, task.options.source_epochs), HypothesisTransfer(task)]
