"""Choosing items to label, and giving, listing, exporting and importing labels."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse

from adaptd.api.bodies import describe_body, validate
from adaptd.api.datasets import open_items
from adaptd.api.dependencies import Cursor, Limit, TheJob, TheStore
from adaptd.api.downloads import CSV_DOCUMENTED, Format, csv_download, wants
from adaptd.api.forms import Form, form_on_disk
from adaptd.api.results import Exact
from adaptd.datasets.label_sheet import CELL_CHARS, SheetReader, sheet_lines
from adaptd.datasets.spellings import ClassFinder
from adaptd.datasets.stored import StoredDataset
from adaptd.errors import InvalidInput, NotFound
from adaptd.schemas.common import Page
from adaptd.schemas.labels import (
    GivenLabel,
    ItemToLabel,
    LabelCheck,
    LabelsChanged,
    LabelsRequest,
    Purpose,
)
from adaptd.schemas.predictions_csv import GUARDED_HEADER, needs_guard
from adaptd.store import datasets, jobs, results
from adaptd.store.backends import Store
from adaptd.store.label_check import LabelChecker, by_position
from adaptd.store.labels import DatasetLabels

router = APIRouter(tags=["labels"])

_EXCERPT_CHARS = 2000
_IMPORT_FIELDS = ["new_classes", "encoding"]


@router.get("/jobs/{job_id}/sample", response_model=Page[ItemToLabel], responses=CSV_DOCUMENTED)
def get_sample(
    request: Request,
    store: TheStore,
    job: TheJob,
    size: Annotated[int, Query(ge=1, le=10_000)] = 50,
    purpose: Purpose = "measure",
    format: Format = None,
    exact: Exact = False,
) -> Page[ItemToLabel] | Response:
    """Target items to label, without predictions that could sway you."""
    checker = LabelChecker(store, job)
    chosen = job.target_id, checker.sample(size, purpose), checker.ids, checker.labels.given(job.id)
    if wants(request, format, "csv"):
        items = partial(_items, store, *chosen, CELL_CHARS)
        return _sheet(items, f"{job.name or job.id} sample", exact)
    return Page(items=list(_items(store, *chosen, _EXCERPT_CHARS)))


@router.put("/jobs/{job_id}/labels")
def put_labels(store: TheStore, job: TheJob, body: LabelsRequest) -> LabelCheck:
    """Adds to the target's labels, and measures the model and the control on the random ones."""
    checker = LabelChecker(store, job)
    checker.merge(by_position(body.labels, checker.positions), body.new_classes)
    return checker.result()


@router.get("/jobs/{job_id}/labels")
def get_labels(store: TheStore, job: TheJob) -> LabelCheck:
    return LabelChecker(store, job).result()


@router.get(
    "/datasets/{dataset_id}/labels", response_model=Page[GivenLabel], responses=CSV_DOCUMENTED
)
def list_dataset_labels(
    request: Request,
    store: TheStore,
    dataset_id: str,
    limit: Limit = 100,
    cursor: Cursor = None,
    format: Format = None,
    exact: Exact = False,
) -> Page[GivenLabel] | Response:
    """In upload order. The CSV has all of them."""
    stored, labels = _stored(store, dataset_id), DatasetLabels(store, dataset_id)
    given = labels.given()
    if wants(request, format, "csv"):
        items = partial(_items, store, dataset_id, given, stored.ids, given, CELL_CHARS)
        return _sheet(items, f"{datasets.get(store, dataset_id).name} labels", exact)
    left = [position for position in given if position >= (cursor or 0)]
    random = set(labels.random(np.array(stored.digests, dtype=object).astype(bool)))
    shown = [
        GivenLabel(
            **dict(item), random=item.index in random, conflicts=labels.conflicts(item.index)
        )
        for item in _items(store, dataset_id, left[:limit], stored.ids, given, _EXCERPT_CHARS)
    ]
    return Page(items=shown, next=str(left[limit]) if len(left) > limit else None)


@router.put("/datasets/{dataset_id}/labels")
def put_dataset_labels(store: TheStore, dataset_id: str, body: LabelsRequest) -> LabelsChanged:
    """The classes are the dataset's own and those of the jobs on it."""
    return _merge(store, dataset_id, body, _classes(store, dataset_id))


@router.post(
    "/datasets/{dataset_id}/labels",
    openapi_extra=describe_body(files=["file"], fields=_IMPORT_FIELDS),
)
async def import_dataset_labels(
    request: Request, store: TheStore, dataset_id: str
) -> LabelsChanged:
    """Adds the labels in a table with the columns `id` and `label`: all of them, or none."""
    async with form_on_disk(request, store) as form:
        return await run_in_threadpool(_import, store, dataset_id, form)


@router.get("/datasets/{dataset_id}/items/{index}/text", response_class=PlainTextResponse)
def get_whole_text(store: TheStore, dataset_id: str, index: int) -> Response:
    with open_items(store, dataset_id) as items:
        if items.stored.modality != "text":
            raise NotFound(f"Item {index} is not a text.")
        return PlainTextResponse(
            items.content(index), headers={"X-Content-Type-Options": "nosniff"}
        )


def _import(store: Store, dataset_id: str, form: Form) -> LabelsChanged:
    form.check(files=["file"], fields=_IMPORT_FIELDS)
    upload, *others = form.required_files("file")
    if others:
        raise InvalidInput("file: send one table at a time.")
    classes, labels = _classes(store, dataset_id), DatasetLabels(store, dataset_id)
    new_classes = list(filter(None, form.fields.get("new_classes", [])))
    given, ids = labels.given(), _stored(store, dataset_id).ids
    reader = SheetReader(ids, {*classes, *given.values(), *new_classes})
    with store.disk.scratch() as scratch:
        found = reader.read(upload, form.values().get("encoding"), scratch, store.settings)
    # Rows that come back as they were exported settle no conflict and confirm no class.
    changed = dict(found.items() - {(ids[at], label) for at, label in given.items()})
    body = validate(LabelsRequest, {"labels": changed, "new_classes": new_classes})
    return _merge(store, dataset_id, body, classes)


def _merge(store: Store, dataset_id: str, body: LabelsRequest, classes: list[str]) -> LabelsChanged:
    stored = _stored(store, dataset_id)
    positions = {item: at for at, item in enumerate(stored.ids) if stored.digests[at]}
    changes = by_position(body.labels, positions)
    return DatasetLabels(store, dataset_id).merge(changes, classes, body.new_classes)


def _classes(store: Store, dataset_id: str) -> list[str]:
    """Where spellings differ, a model's comes before the dataset's own."""
    own = datasets.get(store, dataset_id).classes
    finished = jobs.succeeded_on(store, dataset_id)
    learned = {name for job in finished for name in results.classes(store, job)}
    finder = ClassFinder(learned)
    return sorted(learned | {name for name in own if not finder.find(name)})


def _stored(store: Store, dataset_id: str) -> StoredDataset:
    with open_items(store, dataset_id) as items:
        return items.stored


def _items(
    store: Store,
    dataset_id: str,
    positions: Iterable[int],
    ids: Sequence[str],
    given: Mapping[int, str],
    chars: int,
) -> Iterator[ItemToLabel]:
    with ExitStack() as stack:
        stored = None
        with suppress(NotFound):  # a job's ids still serve once its target has been deleted
            stored = stack.enter_context(open_items(store, dataset_id)).stored
        for at in positions:
            text = stored.content(at).decode() if stored and stored.modality == "text" else None
            yield ItemToLabel(
                index=at,
                id=ids[at],
                text=text and text[:chars],
                truncated=len(text or "") > chars,
                given=given.get(at),
            )


def _sheet(items: Callable[[], Iterable[ItemToLabel]], name: str, exact: bool) -> Response:
    """The items are read twice, because the count of guarded cells is sent before them."""

    def rows() -> Iterator[tuple[str, str | None, str | None, int]]:
        for item in items():
            text = f"{item.text} […]" if item.truncated else item.text
            yield item.id, item.given, text, item.index

    guarded = 0 if exact else sum(needs_guard(cell) for row in rows() for cell in row)
    return csv_download(sheet_lines(rows(), exact=exact), name, {GUARDED_HEADER: str(guarded)})
