"""Cross-entropy on the source labels: what every other method has to beat."""

from typing import Any

import torch.nn.functional as F

from adaptd_worker.training.stage import Losses, Stage, Task


class SourceOnly(Stage[Any]):
    name = "source"

    def __init__(self, task: Task[Any], epochs: int | None = None, smoothing: float = 0.0) -> None:
        super().__init__(task, epochs)
        self._smoothing = smoothing

    def items_in_a_pass(self) -> int:
        return len(self.task.source)

    def losses(self, step: int) -> Losses:
        task, rows = self.task, self.source_rows(step)
        logits = task.network(task.source.batch(rows)).logits
        loss = F.cross_entropy(logits, task.labels[rows], label_smoothing=self._smoothing)
        return {"source": loss}


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [SourceOnly(task)]
