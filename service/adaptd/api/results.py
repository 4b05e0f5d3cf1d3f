"""A finished job's predictions and report, and the check by labelling a few."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal

import pyarrow as pa
from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from adaptd.api.datasets import open_items
from adaptd.api.dependencies import TheJob, TheStore
from adaptd.errors import NotFound
from adaptd.schemas.common import Page
from adaptd.schemas.datasets import SampleItem
from adaptd.schemas.labels import LabelCheck, LabelsRequest
from adaptd.schemas.predictions import PredictionRow
from adaptd.schemas.predictions_csv import csv_lines
from adaptd.schemas.report import Report
from adaptd.store import results
from adaptd.store.label_check import LabelChecker

router = APIRouter(prefix="/jobs/{job_id}", tags=["results"])

_ROWS_PER_CHUNK = 4096


@router.get(
    "/predictions",
    response_model=Page[PredictionRow],
    responses={200: {"content": {"text/csv": {}}}},
)
def get_predictions(
    request: Request, store: TheStore, job: TheJob, format: Literal["csv", "json"] | None = None
) -> StreamingResponse:
    """One row per item in upload order: CSV, unless `format` or `Accept` asks for JSON."""
    table = results.predictions(store, job).rename_columns({"control_label": "source_only_label"})
    accepts_json = request.headers.get("accept", "").startswith("application/json")
    if format == "json" or (format is None and accepts_json):
        return StreamingResponse(_json_page(table), media_type="application/json")
    batches = table.select(["id", "label", "confidence"]).to_batches(_ROWS_PER_CHUNK)
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    headers = {"Content-Disposition": f'attachment; filename="{job.id}.csv"'}
    return StreamingResponse(csv_lines(rows), media_type="text/csv", headers=headers)


@router.get("/report")
def get_report(store: TheStore, job: TheJob) -> Report:
    return results.report(store, job)


@router.get("/sample")
def get_sample(
    store: TheStore, job: TheJob, size: Annotated[int, Query(ge=1, le=10_000)] = 50
) -> Page[SampleItem]:
    """Random target items to label, without predictions that could sway you."""
    ids = LabelChecker(store, job).sample(size)
    texts = {}
    # The ids still serve once the target has been deleted.
    with suppress(NotFound), open_items(store, job.request["target"]) as items:
        texts = {index: items.describe(index).text for index in ids}
    return Page(items=[SampleItem(index=i, id=item, text=texts.get(i)) for i, item in ids.items()])


@router.put("/labels")
def put_labels(store: TheStore, job: TheJob, body: LabelsRequest) -> LabelCheck:
    """Adds to the labels given so far, and measures the model and the control on all of them."""
    checker = LabelChecker(store, job)
    checker.merge(body.labels)
    return checker.result()


@router.get("/labels")
def get_labels(store: TheStore, job: TheJob) -> LabelCheck:
    return LabelChecker(store, job).result()


def _json_page(table: pa.Table) -> Iterator[bytes]:
    yield b'{"items":['
    for number, batch in enumerate(table.to_batches(_ROWS_PER_CHUNK)):
        yield (b"," if number else b"") + to_json(batch.to_pylist())[1:-1]
    yield b'],"next":null}'
