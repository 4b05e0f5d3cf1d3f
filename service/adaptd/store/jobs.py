"""Queues, finds and deletes jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import structlog
from sqlalchemy.exc import IntegrityError

from adaptd.config.limits import describe_limit
from adaptd.errors import Busy, Conflict, NotFound
from adaptd.schemas.common import Notice, Page
from adaptd.schemas.jobs import LIVE, Job, Status
from adaptd.store import events, garbage, labels
from adaptd.store.backends import Store
from adaptd.store.database import Row, new_id
from adaptd.store.states import checkpoint_prefix, job_prefix
from adaptd.store.tables import holds, jobs, models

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
    warnings: Sequence[Notice] = (),
) -> Job:
    """Queues an adaptation or a bulk prediction, and holds the datasets and model that it needs."""
    is_bulk = "dataset" in request
    notices = [warning.model_dump() for warning in warnings]
    refuse_if_full(store)
    job_id = new_id("job")
    insert = jobs.insert().values(
        id=job_id,
        kind="predict" if is_bulk else "adapt",
        status="queued",
        request=request,
        name=request.get("name"),
        target_id=request.get("dataset" if is_bulk else "target"),
        model_id=model_id if is_bulk else None,
        warnings=notices,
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
            events.append(connection, job_id, [{"type": "warning"} | it for it in notices])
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


def succeeded_on(store: Store, dataset_id: str) -> list[Job]:
    query = jobs.select().filter_by(target_id=dataset_id, status="succeeded")
    return [_job(row) for row in store.database.rows(query)]


def held_datasets(store: Store, job_id: str) -> set[str]:
    return {
        row["dataset_id"] for row in store.database.rows(holds.select().filter_by(job_id=job_id))
    }


def rename(store: Store, job: Job, name: str | None) -> Job:
    """The job's model follows, unless it has been given a name of its own."""
    follows = models.c.name.is_not_distinct_from(job.name) & (models.c.job_id == job.id)
    with store.database.write() as connection:
        connection.execute(jobs.update().filter_by(id=job.id).values(name=name))
        connection.execute(models.update().where(follows).values(name=name))
    return get(store, job.id)


def delete(store: Store, job_id: str) -> None:
    """Takes the job's predictions and report with it. Its model and its target's labels stay."""
    if (status := get(store, job_id).status) in LIVE:
        raise Conflict(f"The job {job_id} is {status}. Cancel it first.", code="in_use")
    with store.database.write() as connection:
        connection.execute(jobs.delete().where(jobs.c.id == job_id))
        labels.forget_unreachable(connection)
        garbage.discard(connection, job_prefix(job_id))
        # A worker may have stored one after the job's end, and died before it could tidy up.
        garbage.discard(connection, checkpoint_prefix(job_id))
    garbage.collect(store)


def _job(row: Row) -> Job:
    fields = dict(row)
    if "name" in row["request"]:
        fields["request"] = row["request"] | {"name": row["name"]}
    return Job.model_validate(fields | {"progress": fields})
