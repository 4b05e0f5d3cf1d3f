"""What a job that succeeded left behind, in today's form whichever version wrote it."""

import json
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as compute
import pyarrow.parquet as parquet

from adaptd.errors import Conflict, NotFound, UnsupportedFormat
from adaptd.schemas.jobs import Job
from adaptd.schemas.measured import Cells, measure_cells
from adaptd.schemas.report import Report
from adaptd.store import models
from adaptd.store.backends import Store
from adaptd.store.states import Attempt

_OPTIONAL_COLUMNS = {
    "runner_up": pa.string(),
    "teach_rank": pa.int64(),
    "parent_label": pa.string(),
    "parent_unknown": pa.bool_(),
    "parent_confidence": pa.float64(),
}
# No string holds this, because JSON escapes a quote inside one.
_MATRIX = re.compile(rb'confusion_matrix":(?=\[\[)')
_COUNT = re.compile(rb"[1-9]\d*")


def predictions(store: Store, job: Job) -> pa.Table:
    """A row for each item, in upload order."""
    with _folder(store, job) as folder, parquet.ParquetFile(folder / "predictions.parquet") as file:
        table = file.read(use_threads=False)
    columns = {name: table[name] for name in table.column_names}
    if "unknown" not in columns:
        columns["unknown"] = compute.if_else(table["label"].is_valid(), False, None)
    for name in ("label", "confidence", "unknown"):
        columns.setdefault(f"held_out_{name}", columns[name])
    for name, kind in _OPTIONAL_COLUMNS.items():
        columns.setdefault(name, pa.nulls(len(table), kind))
    return pa.table(columns)


def report(store: Store, job: Job) -> Report:
    """As the worker wrote it. Callers share the object, and must not change it."""
    with _folder(store, job) as folder:
        if not (path := folder / "report.json").exists():
            raise Conflict(
                f"{job.id} is a bulk prediction with no report. Label a sample to measure it.",
                code="no_report",
            )
        return _read_report(path)


def classes(store: Store, job: Job) -> list[str]:
    """Those of the job's model, even if that has been deleted."""
    with suppress(NotFound):
        return models.get(store, job.model_id or "").labels
    with suppress(Conflict):
        return list(report(store, job).class_mix)
    return sorted(predictions(store, job)["label"].drop_null().unique().to_pylist())


def check_succeeded(job: Job) -> None:
    if job.status != "succeeded":
        raise Conflict(
            f"Only a job that has succeeded has results, and the status of {job.id} is "
            f"{job.status}.",
            code="no_results",
        )


def _folder(store: Store, job: Job) -> AbstractContextManager[Path]:
    check_succeeded(job)
    return store.objects.folder(Attempt(job.id, job.attempt).results_prefix)


@lru_cache(maxsize=8)
def _read_report(path: Path) -> Report:
    """Format 1 has two dense matrices of up to 5,000² numbers, so they are read row by row."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        pieces, done = [], 0
        matrices: list[list[tuple[int, int, int]]] = []
        while found := _MATRIX.search(text, done):
            pieces.append(text[done : found.end()] + b"%d" % len(matrices))
            done = text.find(b"]]", found.end()) + 2
            matrices.append(list(_cells(text, found.end() + 1, done - 1)))
        document = json.loads(b"".join([*pieces, text[done:]]))
    newest = Report.model_fields["format_version"].default
    UnsupportedFormat.check("report", document["format_version"], newest)
    if matrices:
        measured = document["measured"]
        labels = measured["labels"]

        def counted(field: str) -> Cells:
            cells = [] if measured.get(field) is None else matrices[measured[field]]
            return Counter({(labels[row], labels[column]): count for row, column, count in cells})

        scores = measure_cells(counted("confusion_matrix"), counted("source_only_confusion_matrix"))
        with_unknown = measured.get("accuracy_with_unknown") or scores.accuracy_interval
        document["measured"] = dict(scores) | {"accuracy_with_unknown": with_unknown}
    return Report.model_validate(document)


def _cells(text: mmap.mmap, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Row, column and count of the cells that are not 0."""
    row = 0
    while start < end:
        line = text[start : (close := text.find(b"]", start))]
        column = seen = 0
        for count in _COUNT.finditer(line):
            column += line.count(b",", seen, seen := count.start())
            yield row, column, int(count[0])
        row, start = row + 1, close + 2
