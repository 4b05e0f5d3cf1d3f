"""Datasets: a row, and the files that ingest wrote."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import structlog
from sqlalchemy.exc import IntegrityError

from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd.datasets.text import single_line
from adaptd.errors import Conflict
from adaptd.schemas.common import Page
from adaptd.schemas.datasets import Dataset
from adaptd.store import garbage, labels
from adaptd.store.backends import Store
from adaptd.store.database import Row, new_id
from adaptd.store.erasure import erase_deleted
from adaptd.store.objects import dataset_prefix
from adaptd.store.tables import datasets

log = structlog.get_logger(__name__)


def create(
    store: Store, uploads: Sequence[Upload], columns: Columns, name: str | None = None
) -> Dataset:
    dataset_id = new_id("ds")
    name = name or single_line(uploads[0].name).partition("/")[0][:200] or dataset_id
    with store.disk.scratch() as folder:
        summary = ingest(uploads, folder, columns, store.settings).model_dump(mode="json")
        with (
            garbage.staged(store, dataset_prefix(dataset_id), folder),
            store.database.write() as connection,
        ):
            garbage.keep(connection, dataset_prefix(dataset_id))
            insert = datasets.insert().values(
                id=dataset_id, name=name, summary=summary, created_at=datetime.now(UTC)
            )
            return _dataset(connection.execute(insert.returning(datasets)).mappings().one())


def get(store: Store, dataset_id: str) -> Dataset:
    return _dataset(store.database.find(datasets.c.id, dataset_id, "dataset"))


def page(store: Store, limit: int, cursor: int | None) -> Page[Dataset]:
    return store.database.page(datasets, _dataset, limit, cursor)


@contextmanager
def folder(store: Store, dataset_id: str) -> Iterator[Path]:
    """Whatever is derived from the dataset must be cached before the block ends."""
    prefix = dataset_prefix(dataset_id)
    with store.disk.using(prefix), store.objects.folder(prefix) as files:
        yield files


def delete(store: Store, dataset_id: str) -> None:
    get(store, dataset_id)
    try:
        with store.database.write() as connection:
            connection.execute(datasets.delete().where(datasets.c.id == dataset_id))
            labels.forget_unreachable(connection)
            garbage.discard(connection, dataset_prefix(dataset_id))
    except IntegrityError:
        raise Conflict(
            f"A queued or running job needs the dataset {dataset_id}. Wait for it, or cancel it.",
            code="in_use",
        ) from None
    garbage.collect(store)
    try:  # now, as the service may be about to stop
        erase_deleted(store, even_in_use=True)
    except Exception:
        log.exception("the cache is left to the next sweep")


def _dataset(row: Row) -> Dataset:
    return Dataset.model_validate({**row["summary"], **row})
