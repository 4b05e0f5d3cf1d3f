"""What the two adaptive feature norm methods share: Xu, Li, Yang and Lin (ICCV 2019).

As in the authors' code, each domain has its own forward pass and its own mean penalty. A partial
target, which lacks some of the source's classes, needs no change to the losses.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from adaptd.catalog.method_options import AfnOptions
from adaptd.models.batch import Batch
from adaptd_worker.training.stage import Losses, Stage, Task


def l2_preserving_dropout(features: Tensor, rate: float) -> Tensor:
    """Keeps the expected squared norm, where plain dropout keeps the expected value."""
    return features * (torch.rand_like(features) >= rate) / (1 - rate) ** 0.5


def start_head_small(task: Task[Any]) -> None:
    """The paper's N(0, 0.01²), for a head that does not start from the control."""
    if task.options.neck != "adapter":
        for layer in task.network.head.modules():
            if isinstance(layer, nn.Linear):
                nn.init.normal_(layer.weight, std=0.01)
                nn.init.normal_(layer.bias, std=0.01)


class FeatureNorm[Options: AfnOptions](Stage[Options]):
    def penalty(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def begin(self) -> None:
        super().begin()
        if self.options.optimizer == "sgd":
            self.optimizers[0].param_groups[0]["momentum"] = 0.0  # the backbone's, as published

    def source_losses(self, step: int) -> Losses:
        rows = self.source_rows(step)
        logits, penalty = self._logits_and_penalty(self.task.source.batch(rows))
        return {"source": F.cross_entropy(logits, self.task.labels[rows]), "source_norm": penalty}

    def target_logits_and_penalty(self, step: int) -> tuple[Tensor, Tensor]:
        return self._logits_and_penalty(self.task.target.batch(self.target_rows(step)))

    def _logits_and_penalty(self, batch: Batch) -> tuple[Tensor, Tensor]:
        network = self.task.network
        features = l2_preserving_dropout(network(batch).features, self.options.dropout)
        return network.head.classifier(features), self.options.norm_weight * self.penalty(features)
