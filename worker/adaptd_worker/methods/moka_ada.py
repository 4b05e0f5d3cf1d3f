"""Moka-ADA: Zhang, Li and Wu (The Journal of Supercomputing 79, 2023).

The paper has no code, so the details follow its predecessor, AAD. Departures: the MMD's bandwidths
follow the batch's own distances, and the discriminator is clamped after its step, not before.
"""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from adaptd.catalog.method_options import MokaAdaOptions
from adaptd_worker.methods.source_only import SourceOnly
from adaptd_worker.training.optimizers import descend, make_optimizer
from adaptd_worker.training.stage import Losses, Stage, Task

_BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)


def mmd(first: Tensor, second: Tensor) -> Tensor:
    """ISC: the squared maximum mean discrepancy of two [B, d] batches under Gaussian kernels."""
    points = torch.cat([first, second])
    points = points - points.mean(0)  # or the subtraction below loses small distances
    lengths = points.square().sum(1)
    distances = (lengths[:, None] + lengths - 2 * points @ points.T).clamp_min(0)
    typical = distances.detach().mean().clamp_min(1e-12)
    kernel = torch.stack([(-distances / (typical * width)).exp() for width in _BANDWIDTHS]).sum(0)
    signs = F.pad(points.new_ones(len(first)), (0, len(second)), value=-1.0) / len(first)
    return signs @ kernel @ signs


def distillation_loss(teacher: Tensor, student: Tensor, temperature: float) -> Tensor:
    """FSC: T² KL(teacher ‖ student) between softened [B, K] logits."""
    teacher, student = ((logits / temperature).log_softmax(1) for logits in (teacher, student))
    return temperature**2 * F.kl_div(student, teacher, reduction="batchmean", log_target=True)


def discriminator_loss(source_scores: Tensor, target_scores: Tensor) -> Tensor:
    """Scores are logits of "this is the source"."""
    return -(F.logsigmoid(source_scores).mean() + F.logsigmoid(-target_scores).mean()) / 2


def generator_loss(target_scores: Tensor) -> Tensor:
    return -F.logsigmoid(target_scores).mean()


class TargetEncoder(Stage[MokaAdaOptions]):
    """Trains the network's tail and adapter against a frozen copy of what the first step left."""

    name = "moka_ada"
    max_gradient_norm = 1.0

    def __init__(self, task: Task[MokaAdaOptions]) -> None:
        super().__init__(task)
        width = task.options.discriminator_width
        self.discriminator = nn.Sequential(
            *(nn.Linear(task.network.head.classifier.in_features, width), nn.LeakyReLU()),
            *(nn.Linear(width, width), nn.LeakyReLU()),
            nn.Linear(width, 1),
        )

    def items_in_a_pass(self) -> int:
        return min(len(self.task.source), len(self.task.target))

    def begin(self) -> None:
        network = self.task.network
        self.source_network = copy.deepcopy(network).requires_grad_(False)
        network.head.classifier.requires_grad_(False)
        self.optimizers = [
            make_optimizer(self.options, network.tail.parameters(), network.head.parameters()),
            make_optimizer(self.options, [], self.discriminator.parameters()),
        ]

    def before_epoch(self, epoch: int) -> None:
        self.source_network.eval()
        # Batch statistics would carry the target into the constraints, and would part the two
        # encoders before any training, so both keep the statistics of the first step.
        for layer in self.task.network.modules():
            if isinstance(layer, _BatchNorm):
                layer.eval()

    def rate_factor(self, step: int) -> float:
        return self.options.adaptation_rate * super().rate_factor(step)

    def step(self, step: int) -> Losses:
        task, options = self.task, self.options
        batch = task.source.batch(self.source_rows(step))
        teacher = self.source_network(batch)
        source, target = task.network.together(batch, task.target.batch(self.target_rows(step)))
        real = source if options.discriminator_reads == "target_encoder" else teacher
        judged = self._train_discriminator(real.features.detach(), target.features.detach())
        fooling = generator_loss(self.discriminator(target.features))
        distillation = distillation_loss(teacher.logits, source.logits, options.temperature)
        losses = {
            "adversarial": options.adversarial_weight * fooling,
            "mmd": options.mmd_weight * mmd(teacher.features, source.features),
            "distillation": options.distillation_weight * distillation,
        }
        descend(self.optimizers[0], losses, self.max_gradient_norm)
        return losses | judged

    def _train_discriminator(self, source: Tensor, target: Tensor) -> Losses:
        scores = self.discriminator(torch.cat([source, target])).chunk(2)
        losses = {"discriminator": discriminator_loss(*scores)}
        descend(self.optimizers[1], losses)
        bound = self.options.discriminator_clamp
        for weights in self.discriminator.parameters():
            weights.data.clamp_(-bound, bound)
        return losses


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [SourceOnly(task, task.options.source_epochs), TargetEncoder(task)]
