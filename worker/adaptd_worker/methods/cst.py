"""Cycle self-training: Liu, Wang and Long (NeurIPS 2021).

Departures: the released entropy is averaged over classes rather than summed, so that one weight
suits any number of them; the entropic index is chosen on a sample; the last epoch is kept.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.catalog.method_options import CstOptions
from adaptd.models.batch import Batch
from adaptd.models.head import Output
from adaptd_worker.methods.entropy import certainty_weights
from adaptd_worker.methods.sam import sharpness_aware_step
from adaptd_worker.training.augmentation import centre_crop, distorted, resized_crop
from adaptd_worker.training.optimizers import descend
from adaptd_worker.training.stage import Losses, Stage, Task

ALPHAS = [1 + tenths / 10 for tenths in range(11)]
_SEARCH_BATCHES, _SEARCH_STEPS, _SEARCH_RATE = 4, 10, 3e-3


def centred_one_hot(labels: Tensor, classes: int) -> Tensor:
    return F.one_hot(labels, classes) - 1 / classes


def ridge_predictions(source: Tensor, target: Tensor, goals: Tensor, ridge: float) -> Tensor:
    """Fits unit-length `target` [B, d] to `goals` [..., B, K] and predicts for `source`."""
    source, target = F.normalize(source, dim=1), F.normalize(target, dim=1)
    kernel = target @ target.T + ridge * torch.eye(len(target), device=target.device)
    # Unlike `solve`, this does not make a GPU wait; the loop notices what is not finite.
    return torch.linalg.solve_ex(kernel, target @ source.T).result.T @ goals.to(kernel.dtype)


def cycle_loss(
    source: Tensor, labels: Tensor, target: Tensor, target_logits: Tensor, ridge: float
) -> Tensor:
    """How badly a classifier fitted to the target's pseudo-labels does on the source."""
    classes = target_logits.shape[-1]
    goals = centred_one_hot(target_logits.argmax(-1), classes)
    errors = ridge_predictions(source, target, goals, ridge) - centred_one_hot(labels, classes)
    return errors.square().mean((-2, -1))


def _surprise(log_probabilities: Tensor, alpha: float) -> Tensor:
    """(1 − p^(α−1)) / (α − 1), which is −ln p at α = 1."""
    if alpha == 1:
        return -log_probabilities
    return -torch.expm1((alpha - 1) * log_probabilities) / (alpha - 1)


def tsallis_over_items(logits: Tensor, alpha: float) -> Tensor:
    """The paper's: the mean over items of (1 − Σ p^α) / (α − 1)."""
    log_probabilities = logits.log_softmax(1)
    return (log_probabilities.exp() * _surprise(log_probabilities, alpha)).sum(1).mean()


def tsallis_over_classes(logits: Tensor, alpha: float) -> Tensor:
    """The released code's: the mean over classes of (1 − Σ w p^α / Σ w p) / (α − 1)."""
    log_probabilities = logits.log_softmax(1)
    share_of_class = (log_probabilities + certainty_weights(logits).log()[:, None]).softmax(0)
    return (share_of_class * _surprise(log_probabilities, alpha)).sum(0).mean()


def fixmatch_loss(weak: Tensor, strong: Tensor, threshold: float) -> Tensor:
    confidence, pseudo_labels = weak.detach().softmax(1).max(1)
    losses = F.cross_entropy(strong, pseudo_labels, reduction="none")
    return (losses * (confidence >= threshold)).mean()


class CycleSelfTraining(Stage[CstOptions]):
    name = "cst"

    def before_epoch(self, epoch: int) -> None:
        self.alpha = self.options.alpha or self._choose_alpha()

    def step(self, step: int) -> Losses:
        task, source_rows, target_rows = self.task, self.source_rows(step), self.target_rows(step)
        source = task.source.batch(source_rows, resized_crop)
        weak = task.target.batch(target_rows, centre_crop)
        strong = task.target.batch(target_rows, distorted) if self.options.fixmatch_weight else None

        def objective() -> Losses:
            return self._losses(source, task.labels[source_rows], weak, strong)

        if self.options.sam_radius:
            losses = sharpness_aware_step(self.optimizers[0], objective, self.options.sam_radius)
        else:
            descend(self.optimizers[0], losses := objective())
        return losses

    def _losses(self, batch: Batch, labels: Tensor, weak: Batch, strong: Batch | None) -> Losses:
        options, network = self.options, self.task.network
        source, target = network.together(batch, weak)
        cycle = cycle_loss(source.trunk, labels, target.trunk, target.logits, options.ridge)
        losses = {
            "source": F.cross_entropy(source.logits, labels),
            "cycle": options.cycle_weight * cycle,
            "tsallis": self._tsallis(target.logits, self.alpha),
        }
        if strong is not None:
            loss = fixmatch_loss(target.logits, network(strong).logits, options.fixmatch_threshold)
            losses["fixmatch"] = options.fixmatch_weight * loss
        return losses

    def _tsallis(self, logits: Tensor, alpha: float) -> Tensor:
        options = self.options
        form = tsallis_over_items if options.entropy_form == "paper" else tsallis_over_classes
        return options.entropy_weight * form(logits / options.temperature, alpha)

    def _choose_alpha(self) -> float:
        """The index whose classifier gives the pseudo-labels with the least cycle loss."""
        task, size = self.task, _SEARCH_BATCHES * self.options.batch_size
        source_rows = torch.randperm(len(task.source))[:size]
        source, labels = task.source.evaluate(task.network, source_rows), task.labels[source_rows]
        target = task.target.evaluate(task.network, torch.randperm(len(task.target))[:size])
        logits = self._refit_for_each_alpha(source, labels, target)
        cycle = cycle_loss(source.trunk, labels, target.trunk, logits, self.options.ridge)
        # Indices often give the same labels. A tie goes to the largest, which is furthest from
        # the Gibbs entropy and its overconfidence.
        return ALPHAS[int(cycle.isclose(cycle.min(), equal_nan=True).nonzero().max())]

    def _refit_for_each_alpha(self, source: Output, labels: Tensor, target: Output) -> Tensor:
        """Target logits [alphas, B, K], from copies of the classifier tuned on fixed features."""
        shape = (len(ALPHAS), source.features.shape[1], self.task.classes)
        change = source.logits.new_zeros(shape, requires_grad=True)
        optimizer = torch.optim.Adam([change], _SEARCH_RATE)
        for _ in range(_SEARCH_STEPS):
            on_source = source.logits + source.features @ change
            on_target = target.logits + target.features @ change
            losses = {
                str(alpha): F.cross_entropy(ours, labels) + self._tsallis(theirs, alpha)
                for alpha, ours, theirs in zip(ALPHAS, on_source, on_target, strict=True)
            }
            descend(optimizer, losses)
        return target.logits + target.features @ change.detach()


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [CycleSelfTraining(task)]
