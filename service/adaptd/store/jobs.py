"""Queues, finds and deletes jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import structlog
from sqlalchemy.exc import IntegrityError

from adaptd.config.limits import describe_limit
from adaptd.errors import Busy, Conflict, NotFound
from adaptd.schemas.common import Page
from adaptd.schemas.jobs import LIVE, Job, Status
from adaptd.store import events, garbage
from adaptd.store.backends import Store
from adaptd.store.database import Row, new_id
from adaptd.store.states import checkpoint_prefix, job_prefix
from adaptd.store.tables import holds, jobs

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str  # of the request that carried the key


def submit(
    store: Store,
    request: dict[str, Any],
    dataset_ids: Sequence[str],
    idempotency: Idempotency | None,
    *,
    model_id: str | None = None,
) -> Job:
    """Queues an adaptation or, given a model, a bulk prediction."""
    refuse_if_full(store)
    job_id = new_id("job")
    insert = jobs.insert().values(
        id=job_id,
        kind="predict" if model_id else "adapt",
        status="queued",
        request=request,
        model_id=model_id,
        idempotency_key=idempotency and idempotency.key,
        fingerprint=idempotency and idempotency.fingerprint,
        created_at=datetime.now(UTC),
    )
    needs = [
        {"job_id": job_id, "dataset_id": dataset_id, "model_id": model_id}
        for dataset_id in set(dataset_ids)
    ]
    try:
        with store.database.write() as connection:
            row = connection.execute(insert.returning(jobs)).mappings().one()
            connection.execute(holds.insert(), needs)
            events.append(connection, job_id, [{"type": "status", "status": "queued"}])
    except IntegrityError:
        if earlier := replay(store, idempotency):
            return earlier
        raise NotFound("A dataset or model that the job needs has just been deleted.") from None
    log.info("job queued", job_id=job_id)
    store.queue.publish([job_id])
    return _job(row)


def refuse_if_full(store: Store) -> None:
    limit = store.settings.max_queued_jobs
    if store.database.count(jobs, jobs.c.status == "queued") >= limit:
        detail = f"The job queue is full. {describe_limit('max_queued_jobs', limit)}"
        raise Busy(detail, code="queue_full")


def replay(store: Store, idempotency: Idempotency | None) -> Job | None:
    """The job that an earlier request with this key made."""
    if idempotency is None:
        return None
    rows = store.database.rows(jobs.select().where(jobs.c.idempotency_key == idempotency.key))
    if rows and rows[0]["fingerprint"] != idempotency.fingerprint:
        raise Conflict(
            f"This Idempotency-Key made {rows[0]['id']} from a different request. Use a new key.",
            code="idempotency_key_reused",
        )
    return _job(rows[0]) if rows else None


def get(store: Store, job_id: str) -> Job:
    return _job(store.database.find(jobs.c.id, job_id, "job"))


def page(store: Store, limit: int, cursor: int | None, status: Status | None) -> Page[Job]:
    conditions = [jobs.c.status == status] if status else []
    return store.database.page(jobs, _job, limit, cursor, *conditions)


def delete(store: Store, job_id: str) -> None:
    """Takes the job's predictions, report and checked labels with it. Its model stays."""
    if (status := get(store, job_id).status) in LIVE:
        raise Conflict(f"The job {job_id} is {status}. Cancel it first.", code="in_use")
    with store.database.write() as connection:
        connection.execute(jobs.delete().where(jobs.c.id == job_id))
        garbage.discard(connection, job_prefix(job_id))
        # A worker may have stored one after the job's end, and died before it could tidy up.
        garbage.discard(connection, checkpoint_prefix(job_id))
    garbage.collect(store)


def _job(row: Row) -> Job:
    fields = dict(row)
    return Job.model_validate(fields | {"progress": fields})
