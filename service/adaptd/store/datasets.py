"""Datasets: a row, and the files that ingest wrote."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy.exc import IntegrityError

from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd.datasets.text import single_line
from adaptd.errors import Conflict
from adaptd.schemas.common import Page
from adaptd.schemas.datasets import Dataset
from adaptd.store import garbage
from adaptd.store.backends import Store
from adaptd.store.database import Row, new_id
from adaptd.store.tables import datasets


def create(
    store: Store, uploads: Sequence[Upload], columns: Columns, name: str | None = None
) -> Dataset:
    dataset_id = new_id("ds")
    name = name or single_line(uploads[0].name).partition("/")[0][:200] or dataset_id
    with store.disk.scratch() as folder:
        summary = ingest(uploads, folder, columns, store.settings).model_dump(mode="json")
        with (
            garbage.staged(store, _prefix(dataset_id), folder),
            store.database.write() as connection,
        ):
            garbage.keep(connection, _prefix(dataset_id))
            insert = datasets.insert().values(
                id=dataset_id, name=name, summary=summary, created_at=datetime.now(UTC)
            )
            return _dataset(connection.execute(insert.returning(datasets)).mappings().one())


def get(store: Store, dataset_id: str) -> Dataset:
    return _dataset(store.database.find(datasets.c.id, dataset_id, "dataset"))


def page(store: Store, limit: int, cursor: int | None) -> Page[Dataset]:
    return store.database.page(datasets, _dataset, limit, cursor)


def folder(store: Store, dataset_id: str) -> AbstractContextManager[Path]:
    return store.objects.folder(_prefix(dataset_id))


def delete(store: Store, dataset_id: str) -> None:
    get(store, dataset_id)
    try:
        with store.database.write() as connection:
            connection.execute(datasets.delete().where(datasets.c.id == dataset_id))
            garbage.discard(connection, _prefix(dataset_id))
    except IntegrityError:
        raise Conflict(
            f"A queued or running job needs the dataset {dataset_id}. Wait for it, or cancel it.",
            code="in_use",
        ) from None
    garbage.collect(store)


def _prefix(dataset_id: str) -> str:
    return f"datasets/{dataset_id}"


def _dataset(row: Row) -> Dataset:
    return Dataset.model_validate({**row["summary"], **row})
