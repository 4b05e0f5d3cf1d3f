"""Brings the database to this version's schema, however many processes start at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import Connection

from adaptd.errors import AdaptdError, UnsupportedFormat
from adaptd.store.database import UNAVAILABLE, Database

_ADVISORY_LOCK = int.from_bytes(b"adaptd")


def migrate(database: Database, revision: str = "head") -> None:
    config = Config()
    config.set_main_option("script_location", "adaptd_migrations:")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    try:
        with _alone(database) as connection:
            current = MigrationContext.configure(connection).get_current_revision()
            if newer := {current, revision} - {None, "head", *known}:
                raise UnsupportedFormat(
                    f"The database is at revision {newer.pop()}, written by a newer adaptd; "
                    f"this one knows up to {max(known)}. Upgrade adaptd."
                )
            config.attributes["connection"] = connection
            command.upgrade(config, revision)
    except UNAVAILABLE as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise AdaptdError(f"Cannot open the database: {cause}", code="unavailable") from None


def revision_of(database: Database) -> str | None:
    """None for an empty database."""
    with database.engine.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


@contextmanager
def _alone(database: Database) -> Iterator[Connection]:
    engine = database.engine
    if not database.is_sqlite:
        with engine.begin() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
            yield connection
        return
    with FileLock(f"{database.path}.lock"), engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # SQLite alters a table by copying and dropping it, which would cascade to its children.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection
    engine.dispose()  # so that nothing reuses the connection that has foreign keys off
