"""Where a model came from: the requests that made it and its ancestors."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pydantic import ValidationError

from adaptd.catalog.request import JobRequest
from adaptd.errors import NotFound
from adaptd.models.manifest import read_manifest
from adaptd.store import models
from adaptd.store.backends import Store
from adaptd.store.tables import datasets, jobs


def requests(store: Store, model_id: str | None) -> Iterator[JobRequest]:
    """The model's own first, and as far back as either a job or its model still exists."""
    seen = set()  # an imported bundle can name any parent
    while model_id and model_id not in seen and (request := _request_of(store, model_id)):
        seen.add(model_id)
        yield request
        model_id = request.model


def existing(store: Store, dataset_ids: Iterable[str]) -> list[str]:
    """Oldest first."""
    query = datasets.select().where(datasets.c.id.in_(set(dataset_ids))).order_by(datasets.c.seq)
    return [row["id"] for row in store.database.rows(query)]


def _request_of(store: Store, model_id: str) -> JobRequest | None:
    if rows := store.database.rows(jobs.select().filter_by(kind="adapt", model_id=model_id)):
        return JobRequest.model_validate(rows[0]["request"])
    with (
        suppress(NotFound, ValidationError),
        models.folder(store, models.get(store, model_id).id) as bundle,
    ):
        return JobRequest.model_validate(read_manifest(bundle).request)
    return None
