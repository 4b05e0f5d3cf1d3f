"""Keeps stored files and rows in step, across crashes.

A prefix is listed as garbage before it is written and after its row is deleted. Only listed
prefixes are ever removed, so pointing adaptd at the wrong database cannot empty the storage.
"""

import operator
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import structlog
from sqlalchemy import ColumnElement, Connection

from adaptd.errors import Busy
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE, Row
from adaptd.store.disk import is_disk_full
from adaptd.store.objects import StorageError, StorageOutage
from adaptd.store.tables import garbage

log = structlog.get_logger(__name__)

_NOW = 0
_BATCH = 100

# Runs a step that is safe to repeat.
Runner = Callable[[Callable[[], None]], None]


@contextmanager
def staged(store: Store, prefix: str, folder: Path, run: Runner = operator.call) -> Iterator[None]:
    """Stores `folder`. It is removed again unless a transaction in the block calls `keep`."""

    def list_as_garbage() -> None:
        due = store.database.clock + store.settings.abandoned_seconds
        with store.database.write() as connection:
            connection.execute(garbage.insert().values(prefix=prefix, due=due))

    def put() -> None:
        try:
            store.objects.put_folder(prefix, folder)
        except Exception as error:
            if is_disk_full(error):  # SQLite may need that space to record anything
                store.objects.delete(prefix)
            raise

    def give_up() -> None:
        with store.database.write() as connection:
            connection.execute(garbage.update().where(garbage.c.prefix == prefix).values(due=_NOW))

    run(list_as_garbage)
    try:
        run(put)
        yield
    except BaseException:
        with suppress(*UNAVAILABLE):
            run(give_up)
        raise


def keep(connection: Connection, prefix: str) -> None:
    spared = garbage.delete().where(garbage.c.prefix == prefix, garbage.c.due > _NOW)
    if not connection.execute(spared).rowcount:
        raise Busy("Storing the files took longer than ADAPTD_ABANDONED_SECONDS. Try again.")


def discard(connection: Connection, prefix: str) -> None:
    connection.execute(garbage.insert().values(prefix=prefix, due=_NOW))


def collect(store: Store, most: int | None = _BATCH) -> None:
    """Removes what is due. Whatever fails stays listed for the next call."""
    database, removed = store.database, []
    due = garbage.select().where(garbage.c.due < database.clock)
    for row in database.rows(due.order_by(garbage.c.seq.desc()).limit(most)):
        with database.write() as connection:
            # Once this commits, `keep` refuses the prefix.
            if not connection.execute(garbage.update().where(_is(row)).values(due=_NOW)).rowcount:
                continue
        try:
            store.objects.delete(row["prefix"])
            removed.append(row)
        except (StorageError, OSError) as error:
            log.warning("files not removed yet", prefix=row["prefix"], cause=str(error))
            if isinstance(error, StorageOutage):
                break
    # Every job's end removes a checkpoint. Other prefixes had rows, whose bytes must go as well.
    checkpoints = [row for row in removed if row["prefix"].startswith("checkpoints/")]
    try:
        if removed != checkpoints:
            database.compact()
    except (OSError, sqlite3.Error) as error:
        log.warning("database not compacted yet", cause=str(error))
        removed = checkpoints
    for row in removed:
        with database.write() as connection:
            connection.execute(garbage.delete().where(_is(row)))


def _is(row: Row) -> ColumnElement[bool]:
    return (garbage.c.seq == row["seq"]) & (garbage.c.prefix == row["prefix"])
