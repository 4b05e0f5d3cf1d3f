"""The table of a job's predictions, and their accuracy when the target came with labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from torch import Tensor

from adaptd.datasets.spellings import ClassFinder
from adaptd.datasets.stored import read_labels
from adaptd.schemas.measured import NO_CLASS, Measured, measure
from adaptd_worker.assessment.answers import Answers
from adaptd_worker.assessment.summary import fingerprints


class PredictionTable:
    """In upload order; null for an item that could not be read."""

    def __init__(self, answers: Answers, to_label: list[int]) -> None:
        self._target, self._classes = answers.target, answers.classes
        self._rows = pa.array(self._target.rows, pa.int64())
        self._columns = {"id": pa.array(self._target.dataset.ids, pa.string())}
        self.add("", answers)
        # A taught label may not be the model's first choice, which is then the runner-up.
        decided = answers.decided
        runner_up = decided.probabilities.scatter(1, decided.label[:, None], -1).argmax(1)
        self.add_labels("runner_up", runner_up)
        self.add_labels("control_label", None)
        rank = {self._target.items.places[row][1]: rank for rank, row in enumerate(to_label)}
        self._columns["teach_rank"] = pa.array(map(rank.get, range(len(self._rows))), pa.int64())

    def add(self, prefix: str, answers: Answers, learned_from: Tensor | None = None) -> None:
        """With nulls for the items whose fingerprints are in `learned_from`."""
        decided, hidden = answers.decided, None
        if learned_from is not None:
            hidden = torch.isin(fingerprints(self._target.items.digests), learned_from).numpy()
        columns = {
            "label": _named(decided.label, answers.classes, hidden),
            "confidence": pa.array(decided.confidence.double().numpy(), mask=hidden),
            "unknown": pa.array(decided.unknown.numpy(), mask=hidden),
        }
        self._columns |= {prefix + name: each.take(self._rows) for name, each in columns.items()}

    def add_labels(self, name: str, labels: Tensor | None) -> None:
        if labels is None:
            self._columns[name] = pa.nulls(len(self._rows), pa.string())
        else:
            self._columns[name] = _named(labels, self._classes).take(self._rows)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(self._columns), folder / "predictions.parquet")

    def measure_against(self, target: Path) -> Measured | None:
        """The only place where a job opens its target's labels, after the model is final."""
        labels, finder = read_labels(target), ClassFinder([*self._classes, NO_CLASS])
        class_of = {label: finder.find(label) for label in set(labels) if label}
        names = ("held_out_label", "control_label", "held_out_unknown")
        rows = zip(labels, *(self._columns[name].to_pylist() for name in names), strict=True)
        scored = [row for row in rows if row[0] and row[1]]
        # Folders named for dates or cameras arrive as labels too, and are no ground for a figure.
        if 2 * sum(class_of[row[0]] is not None for row in scored) <= len(scored):
            return None
        given, predicted, control, unknown = zip(*scored, strict=True)
        truth = [class_of[label] or label for label in given]
        return measure(truth, predicted, control if all(control) else None, unknown, self._classes)


def _named(labels: Tensor, classes: Sequence[str], hidden: Any = None) -> pa.Array:
    return pa.array(classes, pa.string()).take(pa.array(labels.numpy(), mask=hidden))
