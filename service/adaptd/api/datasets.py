"""Uploading datasets, and looking inside them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from adaptd.api.bodies import describe_body, validate
from adaptd.api.dependencies import Cursor, Limit, TheStore
from adaptd.api.forms import form_on_disk
from adaptd.datasets.images import thumbnail
from adaptd.datasets.ingest import Columns
from adaptd.datasets.stored import StoredDataset, read_labels
from adaptd.errors import NotFound
from adaptd.schemas.common import Line, Page, Strict
from adaptd.schemas.datasets import Dataset, DatasetItem
from adaptd.store import datasets
from adaptd.store.backends import Store

router = APIRouter(prefix="/datasets", tags=["datasets"])

_EXCERPT_CHARS = 2000
_THUMBNAIL_PIXELS = 320
# The others wait their turn on the event loop, where they hold neither a thread nor an image.
_thumbnail_turns = asyncio.Semaphore(2)


class ColumnFields(Strict):
    text_column: Line | None = None
    label_column: Line | None = None
    id_column: Line | None = None
    encoding: Line | None = None
    sheet: Line | None = None
    exact_labels: bool = False

    @property
    def columns(self) -> Columns:
        return Columns(
            text=self.text_column,
            label=self.label_column,
            id=self.id_column,
            encoding=self.encoding,
            sheet=self.sheet,
            exact_labels=self.exact_labels,
        )


class UploadFields(ColumnFields):
    name: Line | None = None


@router.post(
    "",
    status_code=201,
    openapi_extra=describe_body(files=["file"], fields=list(UploadFields.model_fields)),
)
async def upload_dataset(request: Request, response: Response, store: TheStore) -> Dataset:
    async with form_on_disk(request, store) as form:
        form.check(files=["file"], fields=UploadFields.model_fields)
        fields = validate(UploadFields, form.values())
        dataset = await run_in_threadpool(
            datasets.create, store, form.required_files("file"), fields.columns, fields.name
        )
    response.headers["Location"] = f"/datasets/{dataset.id}"
    return dataset


@router.get("")
def list_datasets(store: TheStore, limit: Limit = 100, cursor: Cursor = None) -> Page[Dataset]:
    return datasets.page(store, limit, cursor)


@router.get("/{dataset_id}")
def get_dataset(store: TheStore, dataset_id: str) -> Dataset:
    return datasets.get(store, dataset_id)


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(store: TheStore, dataset_id: str) -> None:
    datasets.delete(store, dataset_id)


@router.get("/{dataset_id}/items")
def list_items(
    store: TheStore, dataset_id: str, limit: Limit = 100, cursor: Cursor = None
) -> Page[DatasetItem]:
    with open_items(store, dataset_id) as items:
        start, size = cursor or 0, len(items.stored)
        end = min(start + limit, size)
        shown = [items.describe(index) for index in range(start, end)]
    return Page(items=shown, next=str(end) if end < size else None)


@router.get("/{dataset_id}/items/{index}")
def get_item(store: TheStore, dataset_id: str, index: int) -> DatasetItem:
    with open_items(store, dataset_id) as items:
        return items.describe(index)


@router.get(
    "/{dataset_id}/items/{index}/thumbnail",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}},
)
async def get_thumbnail(store: TheStore, dataset_id: str, index: int) -> Response:
    async with _thumbnail_turns:
        jpeg = await run_in_threadpool(_thumbnail, store, dataset_id, index)
    headers = {"Cache-Control": "private, max-age=3600"}
    return Response(jpeg, headers=headers, media_type="image/jpeg")


def _thumbnail(store: Store, dataset_id: str, index: int) -> bytes:
    with open_items(store, dataset_id) as items:
        content = items.content(index)
        if items.stored.modality != "image" or not content:
            raise NotFound(f"Item {index} is not a readable image.")
    return thumbnail(content, _THUMBNAIL_PIXELS, store.settings.max_pixels)


class ItemBrowser:
    def __init__(self, folder: Path) -> None:
        self.stored = StoredDataset(folder)
        self._labels = read_labels(folder)

    def content(self, index: int) -> bytes:
        return self.stored.content(self._checked(index))

    def describe(self, index: int) -> DatasetItem:
        is_text = self.stored.modality == "text"
        return DatasetItem(
            index=self._checked(index),
            id=self.stored.ids[index],
            label=self._labels[index],
            usable=self.stored.digests[index] is not None,
            text=self.content(index).decode()[:_EXCERPT_CHARS] if is_text else None,
        )

    def _checked(self, index: int) -> int:
        if not 0 <= index < len(self.stored):
            raise NotFound(f"The dataset's items are numbered 0 to {len(self.stored) - 1}.")
        return index


# A page asks for dozens of thumbnails of a source and a target, which never change.
_indexed = lru_cache(maxsize=2)(ItemBrowser)


@contextmanager
def open_items(store: Store, dataset_id: str) -> Iterator[ItemBrowser]:
    with datasets.folder(store, datasets.get(store, dataset_id).id) as folder:
        yield _indexed(folder)
