import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from adaptd.config.settings import Settings
from adaptd.errors import UnsupportedFormat
from adaptd.store import aliases, datasets, events, jobs, models, states, tables
from adaptd.store.backends import Store

FIRST_DATABASE = Path(__file__).with_name("database_0001.sql")


def test_the_migrations_give_the_declared_tables(store):
    with store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_processes_that_start_together_migrate_once(settings):
    code = (
        "from adaptd.settings import Settings; from adaptd.store.backends import Store; "
        "print(flush=True); input(); Store(Settings())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [
        subprocess.Popen([sys.executable, "-c", code], env=settings.as_environment(), **pipes)
        for _ in range(3)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.close()
    assert [process.wait() for process in processes] == [0, 0, 0]


def test_a_newer_database_is_refused(store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnsupportedFormat, match=r"9999.*Upgrade adaptd"):
        Store(store.settings)


def test_the_first_versions_database_still_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "adaptd.db")) as connection:
        connection.executescript(FIRST_DATABASE.read_text())
    store = Store(Settings(data_dir=tmp_path))

    waiting, done = jobs.page(store, 10, None, None).items
    assert (waiting.status, done.status) == ("queued", "succeeded")
    assert datasets.get(store, done.request["source"]).classes == {"food": 6, "sport": 6}
    assert events.after(store, done.id, 0, 100)[-1].status == "succeeded"
    assert models.get(store, done.model_id).labels == ["food", "sport"]
    assert aliases.get(store, "live").model == done.model_id
    assert store.database.count(tables.labels) == 1
    assert store.database.count(tables.holds) == 2
    assert states.claim(store, waiting.id)
