"""Which queued jobs may start beside a long one.

They are claimed like any other job. Their messages stay with the broker, and are dropped later.
"""

import threading
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from sqlalchemy import func, select

from adaptd.catalog.methods import METHODS
from adaptd.catalog.options import TrainingOptions
from adaptd.catalog.request import JobRequest
from adaptd.errors import InvalidInput
from adaptd.store.backends import Store
from adaptd.store.tables import datasets, holds, jobs

_MOST_STEPS = 2_000
_JUDGED_AT_ONCE = 500
_ITEMS = (
    select(func.coalesce(func.sum(datasets.c.summary["size"].as_integer()), 0))
    .join_from(holds, datasets, holds.c.dataset_id == datasets.c.id)
    .where(holds.c.job_id == jobs.c.id)
    .scalar_subquery()
    .label("items")
)

# Takes a job's kind, its request and the number of items in its datasets.
Rule = Callable[[str, dict[str, Any], int], bool]


class SideLane:
    def __init__(self, store: Store, admits: Rule) -> None:
        self.busy = threading.Lock()
        self._store, self._admits = store, admits
        self._items: dict[str, int | None] = {}  # of queued jobs; None for one that is not admitted

    def next_job(self) -> str | None:
        """The smallest of those that were queued at the last call too: idle workers come first."""
        database = self._store.database
        query = select(jobs.c.id).where(jobs.c.status == "queued").order_by(jobs.c.seq)
        queued = [row["id"] for row in database.rows(query)]
        self._items = {job: self._items[job] for job in queued if job in self._items}
        ready = {job: items for job, items in self._items.items() if items is not None}
        if new := [job for job in queued if job not in self._items][:_JUDGED_AT_ONCE]:
            details = select(jobs.c.id, jobs.c.kind, jobs.c.request, _ITEMS)
            for row in database.rows(details.where(jobs.c.id.in_(new))):
                admitted = self._admits(row["kind"], row["request"], row["items"])
                self._items[row["id"]] = row["items"] if admitted else None
        chosen = min(ready, key=ready.__getitem__, default=None)
        if chosen:
            del self._items[chosen]  # if it cannot be claimed, it waits for another round
        return chosen


def side_lanes(store: Store) -> list[SideLane]:
    """Two, because a refinement may be long itself."""
    most_items = store.settings.small_job_items

    def is_small(kind: str, request: dict[str, Any], items: int) -> bool:
        return items <= most_items and (kind == "predict" or _trains_little(request, items))

    def is_refinement(_kind: str, request: dict[str, Any], _items: int) -> bool:
        return request.get("refines") is not None

    return [SideLane(store, is_small), SideLane(store, is_refinement)] if most_items else []


def _trains_little(document: dict[str, Any], items: int) -> bool:
    try:
        request = JobRequest.model_validate(document)
        options = request.options
    except (ValidationError, InvalidInput):
        return True  # it will fail at once
    blocks = request.trainable_blocks or METHODS[request.method].min_blocks
    if blocks or request.recipe == "paper":
        return False
    if not isinstance(options, TrainingOptions):
        return True
    return options.epochs * (options.steps_per_epoch or items / options.batch_size) <= _MOST_STEPS
