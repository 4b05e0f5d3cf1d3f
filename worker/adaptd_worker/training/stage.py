"""What a method is made of: stages that work on a task."""

import math
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor, nn

from adaptd.catalog.options import TrainingOptions
from adaptd.models.head import Output
from adaptd_worker.training.domain import Domain
from adaptd_worker.training.network import Network
from adaptd_worker.training.optimizers import descend, make_optimizer, rate_factor

Losses = dict[str, Tensor]


@dataclass(frozen=True)
class Task[Options: TrainingOptions]:
    network: Network
    source: Domain
    labels: Tensor  # of the source, on the network's device
    target: Domain
    options: Options
    seed: int

    @property
    def classes(self) -> int:
        return self.network.head.classifier.out_features


class Stage[Options: TrainingOptions](nn.Module):
    """One objective, trained for some epochs.

    A stage's own modules and buffers are checkpointed with it. Its batches depend on the step
    alone, so a resumed job ends where an unbroken one would.
    """

    name: str
    max_gradient_norm: float | None = None
    optimizers: list[torch.optim.Optimizer]

    def __init__(self, task: Task[Options], epochs: int | None = None) -> None:
        super().__init__()
        self.task, self.options = task, task.options
        self.epochs = task.options.epochs if epochs is None else epochs
        one_pass = math.ceil(self.items_in_a_pass() / task.options.batch_size)
        self.steps_per_epoch = task.options.steps_per_epoch or one_pass

    def items_in_a_pass(self) -> int:
        """What an epoch covers when the job leaves `steps_per_epoch` to the data."""
        return len(self.task.target)

    def begin(self) -> None:
        """Called once the earlier stages have finished, and before a checkpoint is restored."""
        network = self.task.network
        new = [*network.head.parameters(), *self.parameters()]
        self.optimizers = [make_optimizer(self.options, network.tail.parameters(), new)]

    def before_epoch(self, epoch: int) -> None:
        """The place for a pass over a whole dataset."""

    def losses(self, step: int) -> Losses:
        """Weighted terms by name; their sum is minimised."""
        raise NotImplementedError

    def step(self, step: int) -> Losses:
        losses = self.losses(step)
        descend(self.optimizers[0], losses, self.max_gradient_norm)
        return losses

    def rate_factor(self, step: int) -> float:
        return rate_factor(self.options.schedule, step, self.epochs * self.steps_per_epoch)

    def both_domains(self, step: int) -> tuple[Output, Tensor, Output]:
        """This step's source output, its labels and the target output, from one forward pass."""
        task, rows = self.task, self.source_rows(step)
        source, target = task.network.together(
            task.source.batch(rows), task.target.batch(self.target_rows(step))
        )
        return source, task.labels[rows], target

    def rows(self, count: int, step: int, stream: int = 0) -> Tensor:
        """This step's batch from endless shuffles of `count` rows. It is never short."""
        size = self.options.batch_size
        first, offset = divmod(step * size, count)
        passes = range(first, first + math.ceil((offset + size) / count))
        seeds = [hash((self.task.seed, stream, number)) for number in passes]
        shuffles = [_shuffle(count, seed) for seed in seeds]
        shuffles[0] = shuffles[0][offset : offset + size]
        return torch.cat(shuffles)[:size]

    def source_rows(self, step: int) -> Tensor:
        return self._rows_of(self.task.source, step, stream=0)

    def target_rows(self, step: int) -> Tensor:
        return self._rows_of(self.task.target, step, stream=1)

    def _rows_of(self, domain: Domain, step: int, stream: int) -> Tensor:
        if not self.task.network.hardware.is_cpu:  # on a CPU the model has every core
            domain.prefetch(self.rows(len(domain), step + 1, stream))
        return self.rows(len(domain), step, stream)


@lru_cache(maxsize=8)
def _shuffle(count: int, seed: int) -> Tensor:
    return torch.randperm(count, generator=torch.Generator().manual_seed(seed))
