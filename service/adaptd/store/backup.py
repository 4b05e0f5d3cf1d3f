"""Backups. One is a folder that holds an SQLite database and the files that its rows own.

It has that form whichever database and storage it came from, so it can be restored to any.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sql

from adaptd.config.settings import Settings
from adaptd.errors import AdaptdError, Conflict, NotFound
from adaptd.store import states, tables
from adaptd.store.database import SQLITE_FILE, Database
from adaptd.store.disk import LocalDisk, make_private
from adaptd.store.migrate import migrate, revision_of
from adaptd.store.objects import Objects
from adaptd.store.rows import read_schema, replace_rows

OBJECTS = "objects"


def back_up(settings: Settings, folder: Path) -> set[str]:
    """Returns the prefixes that it copied. The service may run meanwhile, and is not migrated."""
    if folder.exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty. Name a new folder for each backup.")
    if settings.database_url is None and not (settings.data_dir / SQLITE_FILE).is_file():
        raise NotFound(f"There is no database in {settings.data_dir}. Name it with --data-dir.")
    disk = LocalDisk(settings.cache, settings.local_copy_bytes)
    objects, unfinished = Objects(settings, disk), folder / "unfinished"
    make_private(folder)
    try:
        with closing(Database(settings)) as live, database_in(unfinished, settings) as copy:
            migrate(copy, _revision(live))
            owned = _copy_consistently(live, objects, copy, folder / OBJECTS)
        settle(unfinished / SQLITE_FILE)
        for path in folder.rglob("*"):
            sync(path)
        (unfinished / SQLITE_FILE).rename(folder / SQLITE_FILE)  # now it is a backup
        sync(folder)
    except BaseException:
        shutil.rmtree(folder / OBJECTS, ignore_errors=True)
        raise
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    return owned


def owned_prefixes(database: Database) -> set[str]:
    jobs = tables.jobs.c
    succeeded = database.rows(sql.select(jobs.id, jobs.attempt).where(jobs.status == "succeeded"))
    return {states.Attempt(row["id"], row["attempt"]).results_prefix for row in succeeded} | {
        f"{table.name}/{row['id']}"
        for table in (tables.datasets, tables.models)
        for row in database.rows(sql.select(table.c.id))
    }


@contextmanager
def database_in(folder: Path, settings: Settings) -> Iterator[Database]:
    own = settings.model_copy(update={"data_dir": folder, "database_url": None})
    with closing(Database(own)) as database:
        yield database


def settle(path: Path) -> None:
    """Leaves the whole database in its one file, with nothing of rows that were deleted."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")
        connection.execute("VACUUM")


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy_consistently(live: Database, objects: Objects, copy: Database, root: Path) -> set[str]:
    """Rows first and files second, and again if something was deleted in between."""
    whole: set[str] = set()
    while True:
        with live.snapshot() as source, copy.write() as destination:
            replace_rows(read_schema(destination), source, destination)
        owned = owned_prefixes(copy)
        tried = owned - whole
        for prefix in tried:
            with suppress(NotFound, FileNotFoundError):
                objects.download(prefix, root / prefix)
                whole.add(prefix)
        # A row goes before its files do, so those of a row that is still there were all there.
        remaining = owned_prefixes(live)
        if lost := (tried & remaining) - whole:
            raise AdaptdError(
                f"The storage lacks the files of {min(lost)}. Check ADAPTD_STORAGE_URL.",
                code="files_missing",
            )
        if tried <= remaining:
            return owned
        for prefix in (whole | tried) - remaining:
            shutil.rmtree(root / prefix, ignore_errors=True)
        whole &= remaining


def _revision(live: Database) -> str:
    if not (revision := revision_of(live)):
        raise NotFound("The database holds no adaptd tables. Check ADAPTD_DATABASE_URL.")
    return revision
