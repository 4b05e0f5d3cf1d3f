"""Cross-entropy on the source labels: what every other method has to beat."""

from typing import Any

import torch.nn.functional as F

from adaptd_worker.training.stage import Losses, Stage, Task


class SourceOnly(Stage[Any]):
    name = "source"

    def losses(self, step: int) -> Losses:
        task, rows = self.task, self.source_rows(step)
        logits = task.network(task.source.batch(rows)).logits
        return {"source": F.cross_entropy(logits, task.labels[rows])}


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [SourceOnly(task)]
