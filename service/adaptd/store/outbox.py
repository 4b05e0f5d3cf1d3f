"""Webhook messages that are yet to be delivered.

A message is written in the transaction that makes it true, so none is lost and none is premature.
"""

import random
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection, select

from adaptd.schemas.report import Drift
from adaptd.store.backends import Store
from adaptd.store.database import new_id
from adaptd.store.tables import aliases, outbox

MAX_ATTEMPTS = 9
_BACKOFF = 4


@dataclass(frozen=True)
class Message:
    seq: int
    id: str
    body: str
    attempts: int


def add(store: Store, connection: Connection, kind: str, data: dict[str, Any]) -> None:
    if store.settings.webhook_url:
        body = to_json({"type": kind, "timestamp": datetime.now(UTC), "data": data}).decode()
        insert = outbox.insert().values(id=new_id("msg"), body=body, due=store.database.clock)
        connection.execute(insert)


def add_drift(
    store: Store, connection: Connection, model_id: str, drift: Drift, job_id: str | None = None
) -> None:
    """Of a bulk prediction, or without `job_id` of live traffic."""
    names = select(aliases.c.name).filter_by(model=model_id).order_by(aliases.c.name)
    data = {"model_id": model_id, "aliases": connection.scalars(names).all(), "job_id": job_id}
    add(store, connection, "drift.detected", data | {"drift": drift})


def claim(store: Store, seconds: float) -> Message | None:
    """The message that is longest due. No other process gets it for `seconds`."""
    clock = store.database.clock
    first = select(outbox.c.seq).where(outbox.c.due <= clock).order_by(outbox.c.due, outbox.c.seq)
    while rows := store.database.rows(first.limit(1)):
        update = (
            outbox.update()
            .where(outbox.c.seq == rows[0]["seq"], outbox.c.due <= clock)
            .values(due=clock + seconds, attempts=outbox.c.attempts + 1)
            .returning(outbox.c.seq, outbox.c.id, outbox.c.body, outbox.c.attempts)
        )
        with store.database.write() as connection:
            if row := connection.execute(update).first():
                return Message(*row)
    return None


def remove(store: Store, message: Message) -> None:
    with store.database.write() as connection:
        connection.execute(outbox.delete().filter_by(seq=message.seq, id=message.id))


def postpone(store: Store, message: Message) -> None:
    seconds = store.settings.webhook_retry_seconds * _BACKOFF ** (message.attempts - 1)
    due = store.database.clock + seconds * random.uniform(1, 1.2)
    with store.database.write() as connection:
        connection.execute(
            outbox.update().filter_by(seq=message.seq, id=message.id).values(due=due)
        )
