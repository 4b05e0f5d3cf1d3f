"""Puts a backup in the place of a stopped service's database and stored files."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sql

from adaptd.config.settings import Settings
from adaptd.errors import Conflict, InvalidInput, NotFound
from adaptd.store import garbage, states, tables
from adaptd.store.backends import Store
from adaptd.store.backup import OBJECTS, database_in, owned_prefixes, settle, sync
from adaptd.store.database import APPLICATION, SQLITE_FILE, Database
from adaptd.store.disk import LocalDisk
from adaptd.store.erasure import erase_deleted
from adaptd.store.migrate import migrate, revision_of
from adaptd.store.objects import Objects
from adaptd.store.rows import read_schema, replace_rows

# How many parts of a key make the prefix that is stored and removed as a whole.
_PREFIX_PARTS = {"datasets": 2, "models": 2, "jobs": 3, "checkpoints": 2}


def restore(settings: Settings, folder: Path, *, replace: bool) -> set[str]:
    """Returns the prefixes that it restored. If it is cut short, it can be run again."""
    if not (folder / SQLITE_FILE).is_file():
        raise NotFound(f"{folder} is not a finished backup: it has no {SQLITE_FILE}.")
    disk = LocalDisk(settings.cache, settings.local_copy_bytes)
    objects = Objects(settings, disk)
    with (
        disk.scratch() as scratch,
        database_in(scratch, settings) as saved,
        closing(Database(settings)) as live,
    ):
        owned = _open_backup(folder, saved)
        _refuse_if_running(live)
        strays = _stored_prefixes(objects) - owned
        if not replace and (strays or _has_data(live)):
            raise Conflict(
                "The service has data of its own, which a restore would delete. Add --replace."
            )
        for prefix in owned:
            objects.put_folder(prefix, folder / OBJECTS / prefix)
        with saved.write() as connection:
            connection.execute(tables.workers.delete())
            connection.execute(tables.garbage.delete())
            connection.execute(tables.outbox.delete())  # old news, and most likely sent since
            for prefix in strays:
                garbage.discard(connection, prefix)
        _take_over(saved, live)
    disk.sweep(lambda prefix: prefix in owned)
    _tidy(Store(settings))
    return owned


def _stored_prefixes(objects: Objects) -> set[str]:
    return {
        "/".join(key.split("/")[:parts])
        for kind, parts in _PREFIX_PARTS.items()
        for key in objects.keys(kind)
    }


def _open_backup(folder: Path, saved: Database) -> set[str]:
    """Fills `saved`, at this version's revision. Returns the prefixes that it owns."""
    for suffix in ("", "-wal"):  # a copy of a data folder is a backup too
        with suppress(FileNotFoundError):
            shutil.copyfile(folder / f"{SQLITE_FILE}{suffix}", f"{saved.path}{suffix}")
    try:
        is_sound = [*saved.rows(sql.text("PRAGMA quick_check"))[0].values()] == ["ok"]
    except sql.exc.DatabaseError:
        is_sound = False
    if not (is_sound and revision_of(saved)):
        raise InvalidInput(f"{folder / SQLITE_FILE} is damaged. Nothing was restored.")
    migrate(saved)
    owned = owned_prefixes(saved)
    for prefix in sorted(owned):
        if not any((folder / OBJECTS / prefix).glob("*")):
            raise InvalidInput(f"The backup lacks the files of {prefix}. Nothing was restored.")
    return owned


def _refuse_if_running(live: Database) -> None:
    if live.is_sqlite:
        is_running = live.path.exists() and _is_open_elsewhere(live.path)
    else:
        others = sql.text(
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() "
            "AND application_name = :name AND pid <> pg_backend_pid()"
        )
        is_running = bool(live.rows(others, name=APPLICATION))
    if is_running:
        raise Conflict("The service is running. Stop every API and worker, then restore.")


def _is_open_elsewhere(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:  # damage is a reason to restore
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False


def _has_data(live: Database) -> bool:
    try:
        owners = (tables.datasets, tables.models, tables.jobs)
        return bool(revision_of(live)) and any(map(live.count, owners))
    except sql.exc.DatabaseError:  # it may be worth mending
        return True


def _take_over(saved: Database, live: Database) -> None:
    """All at once."""
    if not live.is_sqlite:
        migrate(live)
        with saved.snapshot() as source, live.write() as destination:
            replace_rows(read_schema(source), source, destination)
        return
    saved.close()
    live.close()
    settle(saved.path)
    sync(fresh := shutil.copyfile(saved.path, Path(f"{live.path}.restored")))
    for suffix in ("-wal", "-shm", "-journal"):  # SQLite would apply them to the new file
        Path(f"{live.path}{suffix}").unlink(missing_ok=True)
    fresh.replace(live.path)
    sync(live.path.parent)


def _tidy(store: Store) -> None:
    jobs = tables.jobs.c
    with closing(store.database) as database:
        for row in database.rows(sql.select(jobs.id, jobs.attempt).where(jobs.status == "running")):
            states.hand_back(store, states.Attempt(row["id"], row["attempt"]))
        garbage.collect(store, most=None)
        erase_deleted(store)
