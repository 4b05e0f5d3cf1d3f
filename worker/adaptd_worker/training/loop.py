"""The one training loop."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from adaptd.errors import TrainingFailed
from adaptd_worker.progress.events import Checkpointed, Emit, LossPoint
from adaptd_worker.training.checkpoint import Checkpoint, write_checkpoint
from adaptd_worker.training.stage import Stage

CHECKPOINT_SECONDS = 30.0
_POINTS_PER_CURVE = 50
# Adam keeps a hopeless run finite, so size counts as well as NaN.
_LARGEST_SANE_LOSS = 1e4


def run_stages(
    stages: Sequence[Stage[Any]],
    checkpoint: Path | None,
    emit: Emit,
    report: Callable[[str, float], None],
) -> None:
    """Trains the stages' network in place, resuming from `checkpoint` if that file exists."""
    saved = Checkpoint.read(checkpoint) if checkpoint else None
    saved_at = time.monotonic()
    lengths = [stage.epochs * stage.steps_per_epoch for stage in stages]
    for number, stage in enumerate(stages):
        if saved and number < saved.stage:
            continue
        stage.to(stage.task.network.hardware.device).begin()
        rates = [group["lr"] for group in _groups(stage)]
        first_epoch = 0
        if saved and number == saved.stage:
            saved.restore(stage)
            first_epoch = saved.next_epoch
        curve = _Curve(stage.name, lengths[number], emit)
        for epoch in range(first_epoch, stage.epochs):
            torch.manual_seed(hash((stage.task.seed, number, epoch)))
            stage.task.network.train()
            stage.train().before_epoch(epoch)
            for step in range(epoch * stage.steps_per_epoch, (epoch + 1) * stage.steps_per_epoch):
                for group, rate in zip(_groups(stage), rates, strict=True):
                    group["lr"] = rate * stage.rate_factor(step)
                curve.add(step, _step(stage, step))
                report(stage.name, (sum(lengths[:number]) + step + 1) / sum(lengths))
            if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                write_checkpoint(checkpoint, stage, number, epoch + 1)
                emit(Checkpointed())
                saved_at = time.monotonic()
        stage.task.network.zero_grad()


def diverged(where: str) -> TrainingFailed:
    return TrainingFailed(
        f"Training diverged {where}. Lower params.learning_rate or trainable_blocks.",
        code="diverged",
    )


def _groups(stage: Stage[Any]) -> list[dict[str, Any]]:
    return [group for optimizer in stage.optimizers for group in optimizer.param_groups]


def _step(stage: Stage[Any], step: int) -> dict[str, Tensor]:
    try:
        return stage.step(step)
    except torch.linalg.LinAlgError as error:
        raise diverged(f"at step {step + 1} of {stage.name}") from error


class _Curve:
    """Averages losses over a few steps; reading each one would stall a GPU."""

    def __init__(self, stage: str, steps: int, emit: Emit) -> None:
        self._stage, self._steps, self._emit = stage, steps, emit
        self._every = min(100, math.ceil(steps / _POINTS_PER_CURVE))
        self._recent: defaultdict[str, list[Tensor]] = defaultdict(list)

    def add(self, step: int, losses: dict[str, Tensor]) -> None:
        for name, loss in losses.items():
            self._recent[name].append(loss.detach())
        if (step + 1) % self._every and step + 1 < self._steps:
            return
        means = {name: torch.stack(values).mean().item() for name, values in self._recent.items()}
        self._recent.clear()
        if not all(abs(mean) < _LARGEST_SANE_LOSS for mean in means.values()):
            raise diverged(f"by step {step + 1} of {self._stage}")
        self._emit(LossPoint(self._stage, step + 1, means))
