"""Connections, and the few things that SQLite and Postgres do differently."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from adaptd.config.settings import Settings
from adaptd.errors import InvalidInput, NotFound
from adaptd.schemas.common import Page
from adaptd.store.compaction import compact
from adaptd.store.disk import make_private

Row = sql.RowMapping

SQLITE_FILE = "adaptd.db"
APPLICATION = "adaptd"  # the name of its connections to Postgres

# The database is down, restarting, locked, full or out of connections.
UNAVAILABLE = (sql.exc.OperationalError, sql.exc.InterfaceError, sql.exc.TimeoutError)
_READ_ONLY, _IDLE_TOO_LONG = "25006", "25P03"


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._stall_milliseconds = round(settings.lease_seconds * 1000)
        self.engine = sql.create_engine(
            url,
            connect_args={"isolation_level": None, "timeout": 30}
            if self.is_sqlite
            else {
                "connect_timeout": 5,
                "tcp_user_timeout": 30_000,
                "application_name": APPLICATION,
            },
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
        )
        if self.is_sqlite:
            sql.event.listen(self.engine, "connect", _enforce_foreign_keys)
        else:
            sql.event.listen(self.engine, "handle_error", _name_outage)
        # Seconds since 1970. Leases use this clock, as machines may disagree about the time.
        self.clock = sql.literal_column(
            "((julianday('now') - 2440587.5) * 86400)"
            if self.is_sqlite
            else "date_part('epoch', clock_timestamp())",
            sql.Double,
        )

    @property
    def path(self) -> Path:
        """SQLite's file."""
        return Path(self.engine.url.database or "")

    def close(self) -> None:
        self.engine.dispose()

    def compact(self) -> None:
        """Leaves nothing of deleted rows in SQLite's files. Postgres's are its operator's."""
        if self.is_sqlite:
            compact(self.path)

    @contextmanager
    def snapshot(self) -> Iterator[sql.Connection]:
        """Its reads all see one moment, and hold up no writer."""
        with self.engine.begin() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[sql.Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(
                # A transaction that reads first would fail at once if another wrote meanwhile.
                "BEGIN IMMEDIATE"
                if self.is_sqlite
                # A frozen process must not keep its row locks.
                else f"SET LOCAL idle_in_transaction_session_timeout = {self._stall_milliseconds}"
            )
            yield connection

    def rows(self, query: sql.Executable, **values: object) -> Sequence[Row]:
        with self.engine.connect() as connection:
            return connection.execute(query, values).mappings().all()

    def count(self, table: sql.Table, *conditions: sql.ColumnElement[bool]) -> int:
        query = sql.select(sql.func.count().label("rows")).select_from(table).where(*conditions)
        return self.rows(query)[0]["rows"]

    def find(self, column: sql.Column[Any], value: str, noun: str) -> Row:
        # Postgres answers a NUL with an error, not with no rows.
        found = value.isprintable() and self.rows(column.table.select().where(column == value))
        if not found:
            raise missing(noun, value)
        return found[0]

    def page[Item](
        self,
        table: sql.Table,
        build: Callable[[Row], Item],
        limit: int,
        cursor: int | None,
        *conditions: sql.ColumnElement[bool],
    ) -> Page[Item]:
        """Newest first. The cursor is a key, so a late page costs the same as the first."""
        query = table.select().where(*conditions).order_by(table.c.seq.desc()).limit(limit + 1)
        rows = self.rows(query if cursor is None else query.where(table.c.seq <= cursor))
        following = str(rows[limit]["seq"]) if len(rows) > limit else None
        return Page(items=[build(row) for row in rows[:limit]], next=following)

    def upsert(self, table: sql.Table, key: list[str], changing: str) -> sql.Insert:
        insert = (sqlite if self.is_sqlite else postgresql).insert(table)
        return insert.on_conflict_do_update(
            index_elements=key, set_={changing: insert.excluded[changing]}
        )


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"


def missing(noun: str, name: str) -> NotFound:
    return NotFound(f"There is no {noun} {name[:200]!r}. It may have been deleted.")


def _url(settings: Settings) -> sql.URL:
    if settings.database_url is None:
        make_private(settings.data_dir)
        return sql.URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
    refusal = InvalidInput(
        "ADAPTD_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:///path."
    )
    try:
        url = sql.make_url(settings.database_url.get_secret_value())
    except (sql.exc.ArgumentError, ValueError):
        raise refusal from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or not url.database:
        raise refusal
    return url


def _name_outage(context: sql.engine.ExceptionContext) -> Exception | None:
    """psycopg classes a session that timed out, or a primary that was demoted, as internal."""
    error = context.original_exception
    if getattr(error, "sqlstate", None) not in (_READ_ONLY, _IDLE_TOO_LONG):
        return None
    context.is_disconnect = True  # a new connection may reach the new primary
    return sql.exc.OperationalError(None, None, error, connection_invalidated=True)


def _enforce_foreign_keys(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
