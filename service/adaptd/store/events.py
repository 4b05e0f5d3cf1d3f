"""A job's history. Events are numbered from 1 with no gaps."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, func, select

from adaptd.schemas.jobs import Event
from adaptd.store.backends import Store
from adaptd.store.tables import events


def append(connection: Connection, job_id: str, happenings: Sequence[dict[str, Any]]) -> None:
    """The transaction must have written the job's row: that lock keeps the numbers in order."""
    if not happenings:
        return
    last = connection.scalar(select(func.max(events.c.seq)).where(events.c.job_id == job_id)) or 0
    now = datetime.now(UTC)
    rows = [
        {"job_id": job_id, "seq": seq, "at": now, "data": data}
        for seq, data in enumerate(happenings, last + 1)
    ]
    connection.execute(events.insert(), rows)


def after(store: Store, job_id: str, seq: int, limit: int) -> list[Event]:
    query = events.select().where(events.c.job_id == job_id, events.c.seq > seq)
    rows = store.database.rows(query.order_by(events.c.seq).limit(limit))
    return [Event(seq=row["seq"], at=row["at"], **row["data"]) for row in rows]
