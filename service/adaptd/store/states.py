"""Every change of a job's state after it is queued.

    queued ⇄ running → succeeded | failed          queued, running → cancelled

Each starts with one conditional UPDATE, so of two racing changes exactly one happens. A worker's
writes name its attempt, and are refused once the job has moved on without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import structlog
from sqlalchemy import ColumnElement, Connection, func, literal, select

from adaptd.schemas.common import Notice
from adaptd.schemas.jobs import LIVE, JobHardware, JobProgress, Status
from adaptd.schemas.models import Model
from adaptd.schemas.report import Drift
from adaptd.schemas.traffic import ALARMING
from adaptd.store import events, garbage, models, outbox
from adaptd.store.backends import Store
from adaptd.store.database import Row
from adaptd.store.tables import UtcTime, holds, jobs

log = structlog.get_logger(__name__)

MAX_CRASHES = 3


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


@dataclass(frozen=True)
class Attempt:
    job_id: str
    number: int

    @property
    def is_current(self) -> ColumnElement[bool]:
        same = (jobs.c.id == self.job_id) & (jobs.c.attempt == self.number)
        return same & (jobs.c.status == "running")

    @property
    def results_prefix(self) -> str:
        return f"{job_prefix(self.job_id)}/{self.number}"


def job_prefix(job_id: str) -> str:
    return f"jobs/{job_id}"


def checkpoint_prefix(job_id: str) -> str:
    return f"checkpoints/{job_id}"


def claim(store: Store, job_id: str) -> Attempt | None:
    with store.database.write() as connection:
        row = _move(
            connection,
            (jobs.c.id == job_id) & (jobs.c.status == "queued"),
            "running",
            stage="starting",
            attempt=jobs.c.attempt + 1,
            lease_expires=_lease_end(store),
            started_at=func.coalesce(jobs.c.started_at, literal(datetime.now(UTC), UtcTime)),
        )
    return Attempt(job_id, row["attempt"]) if row else None


def renew(
    store: Store, attempt: Attempt, progress: JobProgress, happenings: Sequence[dict[str, Any]]
) -> None:
    """Extends the lease and records what has happened since the last call."""
    with store.database.write() as connection:
        update = jobs.update().where(attempt.is_current).returning(jobs.c.warnings)
        warnings = connection.scalar(
            update.values(lease_expires=_lease_end(store), **progress.model_dump())
        )
        if warnings is None:
            raise Superseded
        events.append(connection, attempt.job_id, happenings)
        for event in happenings:
            warning = {"code": event.get("code"), "message": event.get("message")}
            if event["type"] == "warning" and warning not in warnings:  # a retry repeats them
                warnings.append(warning)
                connection.execute(update.values(warnings=warnings))


def succeed(
    store: Store,
    attempt: Attempt,
    request: dict[str, Any],
    model: Model | None,
    hardware: JobHardware | None = None,
    drift: Drift | None = None,
) -> None:
    """Publishes the attempt's staged results and model together with the final state."""
    values = {"request": request, "fraction": 1, "hardware": hardware and hardware.model_dump()}
    values |= {"model_id": model.id} if model else {}
    with store.database.write() as connection:
        if not _finish(store, connection, attempt.is_current, "succeeded", **values):
            raise Superseded
        garbage.keep(connection, attempt.results_prefix)
        if model:
            # The job may have been renamed while it ran.
            name = connection.scalar(select(jobs.c.name).filter_by(id=attempt.job_id))
            models.publish(connection, model.model_copy(update={"name": name}))
        if drift and drift.level in ALARMING:
            outbox.add_drift(store, connection, request["model"], drift, attempt.job_id)


def fail(store: Store, attempt: Attempt, error: Notice) -> None:
    with store.database.write() as connection:
        if not _finish(store, connection, attempt.is_current, "failed", error=error.model_dump()):
            raise Superseded


def cancel(store: Store, job_id: str) -> None:
    """A job that has ended stays as it is."""
    with store.database.write() as connection:
        _finish(store, connection, (jobs.c.id == job_id) & jobs.c.status.in_(LIVE), "cancelled")


def hand_back(store: Store, attempt: Attempt) -> None:
    """For a worker that is stopping, which is no fault of the job's."""
    with store.database.write() as connection:
        _move(connection, attempt.is_current, "queued")
    store.queue.publish([attempt.job_id])


def crash(store: Store, attempt: Attempt, cause: str) -> None:
    _crash(store, attempt.is_current, cause)


def expired_leases(store: Store) -> list[tuple[Attempt, float]]:
    """Each with the time at which it ran out."""
    expired = (jobs.c.status == "running") & (jobs.c.lease_expires < store.database.clock)
    rows = store.database.rows(jobs.select().where(expired))
    return [(Attempt(row["id"], row["attempt"]), row["lease_expires"]) for row in rows]


def revoke(store: Store, attempt: Attempt, expired_at: float) -> None:
    """Takes the job from its worker, unless that has renewed the lease after all."""
    unrenewed = attempt.is_current & (jobs.c.lease_expires <= expired_at)
    _crash(store, unrenewed, "its worker stopped answering")


def _crash(store: Store, condition: ColumnElement[bool], cause: str) -> None:
    with store.database.write() as connection:
        counted = jobs.update().where(condition).values(crashes=jobs.c.crashes + 1)
        row = connection.execute(counted.returning(jobs.c.id, jobs.c.crashes)).first()
        if row is None:
            return
        log.warning("attempt crashed", job_id=row.id, crashes=row.crashes, cause=cause)
        if row.crashes >= MAX_CRASHES:
            message = f"The job was interrupted {row.crashes} times, the last because {cause}."
            error = {"code": "crashed", "message": message}
            _finish(store, connection, jobs.c.id == row.id, "failed", error=error)
            return
        message = f"The job will start again, because {cause}."
        events.append(
            connection, row.id, [{"type": "warning", "code": "retrying", "message": message}]
        )
        _move(connection, jobs.c.id == row.id, "queued")
    store.queue.publish([row.id])


def _finish(
    store: Store,
    connection: Connection,
    condition: ColumnElement[bool],
    status: Status,
    **values: Any,
) -> bool:
    now = datetime.now(UTC)
    row = _move(connection, condition, status, finished_at=now, **values)
    if row is None:
        return False
    connection.execute(holds.delete().where(holds.c.job_id == row["id"]))
    if row["started_at"]:
        seconds = (now - row["started_at"]).total_seconds()
        connection.execute(jobs.update().where(jobs.c.id == row["id"]).values(run_seconds=seconds))
        garbage.discard(connection, checkpoint_prefix(row["id"]))
    facts = {name: row[name] for name in ("name", "kind", "status", "model_id", "error")}
    outbox.add(store, connection, f"job.{status}", {"job_id": row["id"]} | facts)
    return True


def _move(
    connection: Connection, condition: ColumnElement[bool], status: Status, **values: Any
) -> Row | None:
    values = {"status": status, "stage": status, "eta_seconds": None} | values
    update = jobs.update().where(condition).values(values).returning(jobs)
    row = connection.execute(update).mappings().first()
    if row:
        events.append(connection, row["id"], [{"type": "status", "status": status}])
        log.info(f"job {status}", job_id=row["id"], **(row["error"] or {}))
    return row


def _lease_end(store: Store) -> ColumnElement[float]:
    return store.database.clock + store.settings.lease_seconds
