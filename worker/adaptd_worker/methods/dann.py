"""Domain-adversarial training: Ganin and others (JMLR 2016)."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from adaptd.catalog.method_options import DannOptions
from adaptd.models.head import Output
from adaptd_worker.training.stage import Losses, Stage, Task


def reverse_gradient(values: Tensor, strength: float) -> Tensor:
    """The identity, with its gradient multiplied by −`strength`."""
    return values.detach() - strength * (values - values.detach())


def ramp(step: int, ramp_steps: int) -> float:
    return 2 / (1 + math.exp(-step / ramp_steps)) - 1


def domain_loss(scores: Tensor, weights: Tensor | None = None) -> Tensor:
    """`scores` [2B] are logits of "this is the source": the source's first, then the target's."""
    is_source = torch.arange(len(scores), device=scores.device) < len(scores) // 2
    return F.binary_cross_entropy_with_logits(scores, is_source.to(scores.dtype), weights)


class DomainAdversarial[Options: DannOptions](Stage[Options]):
    name = "dann"

    def __init__(self, task: Task[Options], inputs: int) -> None:
        super().__init__(task)
        width = task.options.discriminator_width
        self.discriminator = nn.Sequential(
            *(nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.ReLU()),
            *(nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU()),
            *(nn.Linear(width, 1), nn.Flatten(0)),
        )

    def evidence(self, both: Output) -> tuple[Tensor, Tensor | None]:
        """What the discriminator reads of each item, and how much each item counts."""
        return both.features, None

    def losses(self, step: int) -> Losses:
        source, labels, target = self.both_domains(step)
        inputs, weights = self.evidence(Output(*map(torch.cat, zip(source, target, strict=True))))
        strength = self.options.adversarial_weight * ramp(step, self.options.ramp_steps)
        scores = self.discriminator(reverse_gradient(inputs, strength))
        return {
            "source": F.cross_entropy(source.logits, labels),
            "domain": domain_loss(scores, weights),
        }


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [DomainAdversarial(task, task.network.head.classifier.in_features)]
