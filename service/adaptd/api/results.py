"""A finished job's predictions, report and learning curve."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Annotated

import pyarrow as pa
from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from adaptd.api.datasets import open_items
from adaptd.api.dependencies import TheJob, TheStore
from adaptd.api.downloads import CSV_DOCUMENTED, Format, csv_download, wants
from adaptd.datasets.stored import StoredDataset
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Page
from adaptd.schemas.labels import LearningCurve
from adaptd.schemas.predictions import PredictionRow
from adaptd.schemas.predictions_csv import COLUMNS, GUARDED_HEADER, Cell, csv_lines, needs_guard
from adaptd.schemas.report import Report
from adaptd.store import label_check, results

router = APIRouter(prefix="/jobs/{job_id}", tags=["results"])

_ROWS_PER_CHUNK = 4096
_EXTRAS = ("text", "runner_up")

Exact = Annotated[bool, Query(description="Leave what a spreadsheet would run as it is")]


def _until_sent() -> Iterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


@router.get("/predictions", response_model=Page[PredictionRow], responses=CSV_DOCUMENTED)
def get_predictions(
    request: Request,
    store: TheStore,
    job: TheJob,
    until_sent: Annotated[ExitStack, Depends(_until_sent)],
    format: Format = None,
    exact: Exact = False,
    include: Annotated[str, Query(description="More columns: `text`, `runner_up` or both")] = "",
) -> StreamingResponse:
    """One row per item in upload order: CSV, unless `format` or `Accept` asks for JSON."""
    extras = list(dict.fromkeys(filter(None, map(str.strip, include.split(",")))))
    if not set(extras) <= set(_EXTRAS):
        raise InvalidInput(f"include: name {' or '.join(_EXTRAS)}, or both with a comma between.")
    table = results.predictions(store, job).rename_columns({"control_label": "source_only_label"})
    texts = None
    if "text" in extras:
        texts = until_sent.enter_context(open_items(store, job.target_id)).stored
    if wants(request, format, "json"):
        columns = [*COLUMNS, "source_only_label", *extras]
        page = _json_page(_rows(table, columns, texts), columns)
        return StreamingResponse(page, media_type="application/json")
    columns = [*COLUMNS, *extras]
    guarded = 0
    if not exact:
        rows = _rows(table, ["id", "label", *extras], texts)
        guarded = sum(needs_guard(cell) for row in rows for cell in row)
    lines = csv_lines(_rows(table, columns, texts), columns, exact=exact)
    return csv_download(lines, job.name or job.id, {GUARDED_HEADER: str(guarded)})


@router.get("/report")
def get_report(store: TheStore, job: TheJob) -> Report:
    """Corrected by the random labels that the job's target has now."""
    return label_check.report(store, job)


@router.get("/curve")
def get_learning_curve(store: TheStore, job: TheJob) -> LearningCurve:
    """Accuracy along the refinements that led to this job."""
    return label_check.curve(store, job)


def _rows(
    table: pa.Table, columns: list[str], texts: StoredDataset | None
) -> Iterator[tuple[Cell, ...]]:
    def cells(name: str) -> Iterator[Cell]:
        for start in range(0, len(table), _ROWS_PER_CHUNK):
            positions = range(len(table))[start : start + _ROWS_PER_CHUNK]
            if name != "text":
                yield from table[name].slice(start, len(positions)).to_pylist()
            elif texts and texts.modality == "text":
                yield from (texts.content(at).decode() for at in positions)
            else:
                yield from [None] * len(positions)

    return zip(*map(cells, columns), strict=True)


def _json_page(rows: Iterator[tuple[Cell, ...]], columns: list[str]) -> Iterator[bytes]:
    yield b'{"items":['
    comma, size = b"", 16 if "text" in columns else _ROWS_PER_CHUNK
    while chunk := [dict(zip(columns, row, strict=True)) for row in islice(rows, size)]:
        yield comma + to_json(chunk)[1:-1]
        comma = b","
    yield b'],"next":null}'
