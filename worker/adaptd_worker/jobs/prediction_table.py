"""The table of a job's predictions, and their accuracy when the target came with labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from torch import Tensor

from adaptd.datasets.spellings import label_key
from adaptd.datasets.stored import StoredDataset, read_labels
from adaptd.models.decision import Decided
from adaptd.schemas.report import Measured, measure
from adaptd_worker.features.items import Items

Value = TypeVar("Value")


@dataclass(frozen=True)
class PredictionTable:
    """In upload order; None for an item that could not be read."""

    id: list[str]
    label: list[str | None]
    confidence: list[float | None]
    control_label: list[str | None]

    @classmethod
    def of(
        cls,
        dataset: StoredDataset,
        items: Items,
        classes: list[str],
        decided: Decided,
        control_labels: Tensor | None = None,
    ) -> "PredictionTable":
        row_of: dict[str | None, int] = {digest: row for row, digest in enumerate(items.digests)}
        rows = [row_of.get(digest) for digest in dataset.digests]

        def in_upload_order(values: Sequence[Value]) -> list[Value | None]:
            return [None if row is None else values[row] for row in rows]

        def labels(positions: Tensor) -> list[str | None]:
            return in_upload_order([classes[best] for best in positions.tolist()])

        return cls(
            dataset.ids,
            labels(decided.label),
            in_upload_order(decided.confidence.tolist()),
            [None] * len(rows) if control_labels is None else labels(control_labels),
        )

    def write(self, folder: Path) -> None:
        schema = pa.schema(
            (name, pa.float64() if name == "confidence" else pa.string()) for name in vars(self)
        )
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(vars(self), schema), folder / "predictions.parquet")

    def measure_against(self, target: Path, classes: list[str]) -> Measured | None:
        """The only place where a job opens its target's labels, after the model is final."""
        labels = read_labels(target)
        class_of_key = {label_key(name): name for name in classes}
        class_of = {label: class_of_key.get(label_key(label)) for label in set(labels) if label}
        scored = [
            (given, predicted, control)
            for given, predicted, control in zip(
                labels, self.label, self.control_label, strict=True
            )
            if given and predicted and control
        ]
        # Folders named for dates or cameras arrive as labels too, and are no ground for a figure.
        if 2 * sum(class_of[given] is not None for given, _, _ in scored) <= len(scored):
            return None
        given_labels, predicted_labels, control_labels = zip(*scored, strict=True)
        truth = [class_of[label] or label for label in given_labels]
        return measure(truth, predicted_labels, control_labels)
