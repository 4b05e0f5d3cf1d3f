"""CDTrans: Xu, Chen, Wang, Wang, Li and Jin (ICLR 2022), with the authors' corrected loss.

Departures: blocks before the job's cut have no cross-attention; there is no stochastic depth;
mutual neighbours count once, as in the paper; the last epoch is kept.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from adaptd.catalog.method_options import CdTransOptions
from adaptd_worker.methods.cross_attention import three_branches
from adaptd_worker.methods.neighbours import labels_by_centres, nearest
from adaptd_worker.methods.source_only import SourceOnly
from adaptd_worker.training.stage import Losses, Stage, Task


def two_way_pairs(source: Tensor, target: Tensor) -> Tensor:
    """[N_s + N_t, 2] rows: each source item with its nearest target, and the other way round."""
    sources, targets = (torch.arange(len(rows), device=rows.device) for rows in (source, target))
    forwards = torch.stack([sources, nearest(source, target)], dim=1)
    return torch.cat([forwards, torch.stack([nearest(target, source), targets], dim=1)])


def agreeing(pairs: Tensor, labels: Tensor, pseudo_labels: Tensor) -> Tensor:
    """The distinct pairs whose two labels agree, or all of them if none does."""
    pairs = pairs.unique(dim=0)
    agree = labels[pairs[:, 0]] == pseudo_labels[pairs[:, 1]]
    return pairs[agree] if agree.any() else pairs


def distillation_loss(fusion: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy between [B, K] logits. The gradient reaches the teacher too, as published."""
    return -(fusion.softmax(1) * target.log_softmax(1)).sum(1).mean()


class CrossDomain(Stage[CdTransOptions]):
    name = "cdtrans"
    max_gradient_norm = 1.0
    candidates: Tensor
    pseudo_labels: Tensor

    def __init__(self, task: Task[CdTransOptions]) -> None:
        super().__init__(task)
        # Buffers, because a job may resume between two pairings.
        count = len(task.source) + len(task.target)
        self.register_buffer("candidates", torch.zeros(count, 2, dtype=torch.long))
        self.register_buffer("pseudo_labels", torch.zeros(len(task.target), dtype=torch.long))

    def before_epoch(self, epoch: int) -> None:
        task = self.task
        if epoch % self.options.pair_every == 0:
            source, target = task.source.evaluate(task.network), task.target.evaluate(task.network)
            self.candidates = two_way_pairs(source.features, target.features)
            self.pseudo_labels = labels_by_centres(target.features, target.logits)
        self.pairs = agreeing(self.candidates, task.labels, self.pseudo_labels).cpu()

    def losses(self, step: int) -> Losses:
        task, options = self.task, self.options
        source_rows, target_rows = self.pairs[self.rows(len(self.pairs), step)].unbind(1)
        images = task.source.batch(source_rows).values, task.target.batch(target_rows).values
        source, target, fusion = (
            task.network.head(pooled).logits for pooled in three_branches(task.network, *images)
        )
        labels = task.labels[source_rows]
        return {
            "source": F.cross_entropy(source, labels),
            "pseudo_labels": options.target_weight * F.cross_entropy(target, labels),
            "distillation": options.distillation_weight * distillation_loss(fusion, target),
        }


def stages(task: Task[Any]) -> list[Stage[Any]]:
    head, options = task.network.head, task.options
    # A backbone that cannot be crossed is refused now, not after the stage on the source.
    with torch.no_grad():
        image = task.source.batch(torch.tensor([0])).values
        three_branches(task.network, image, image)
    if isinstance(head.neck, nn.BatchNorm1d):
        # The paper's head has neither a shift nor a bias.
        nn.init.normal_(head.classifier.weight, std=0.001)
        for bias in (head.neck.bias, head.classifier.bias):
            nn.init.zeros_(bias).requires_grad_(False)
    return [SourceOnly(task, options.source_epochs, options.label_smoothing), CrossDomain(task)]
