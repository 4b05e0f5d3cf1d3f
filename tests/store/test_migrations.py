import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from adaptd.errors import UnsupportedFormat
from adaptd.store import aliases, datasets, events, jobs, models, states, tables
from adaptd.store.backends import Store
from adaptd.store.database import Database
from adaptd.store.labels import DatasetLabels

FIRST_DATABASE = Path(__file__).with_name("database_0001.sql")


def test_the_migrations_give_the_declared_tables(store):
    with store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_processes_that_start_together_migrate_once(settings):
    code = (
        "from adaptd.config.settings import Settings; "
        "from adaptd.store.backends import Store; print(flush=True); input(); Store(Settings())"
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


def write_first_database(settings, more=""):
    """The dump is SQLite's, so Postgres gets its rows in the tables of revision 0001."""
    script = FIRST_DATABASE.read_text() + more
    if settings.database_url is None:
        with closing(sqlite3.connect(settings.data_dir / "adaptd.db")) as connection:
            connection.executescript(script)
        return
    config, database = Config(), Database(settings)
    config.set_main_option("script_location", "adaptd_migrations:")
    inserts = [line for line in script.splitlines() if line.startswith("INSERT")]
    parents = ('"datasets"', '"models"', '"jobs"')
    with database.engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        for insert in sorted(inserts, key=lambda line: line.split()[2] not in parents):
            if "alembic_version" not in insert:
                connection.exec_driver_sql(insert)
    database.engine.dispose()


def test_the_first_versions_database_still_opens(settings):
    write_first_database(settings)
    store = Store(settings)

    waiting, done = jobs.page(store, 10, None, None).items
    assert (waiting.status, done.status) == ("queued", "succeeded")
    assert datasets.get(store, done.request["source"]).classes == {"food": 6, "sport": 6}
    assert events.after(store, done.id, 0, 100)[-1].status == "succeeded"
    assert models.get(store, done.model_id).labels == ["food", "sport"]
    assert aliases.get(store, "live").model == done.model_id
    (first,) = aliases.history(store, "live", 10, None).items
    assert (first.action, first.model, first.previous) == ("set", done.model_id, None)
    assert done.hardware is None
    assert (waiting.name, done.name) == (None, "topics")
    assert DatasetLabels(store, done.target_id).given() == {0: "food"}
    assert store.database.count(tables.holds) == 2
    assert states.claim(store, waiting.id)
    store.database.engine.dispose()


def test_no_label_of_the_first_version_is_lost(settings):
    first, target = "job_fc24b925b609e48c", "ds_6ba10a0879873ef3"
    more = ""
    for seq, job, dataset, labels in [
        (3, "rival", target, {0: "sport", 5: "fod"}),
        (4, "orphan", "ds_deleted", {7: "food"}),
    ]:
        more += (
            'INSERT INTO "jobs" (seq, id, kind, status, request, attempt, crashes, stage, '
            f"fraction, warnings, created_at) VALUES({seq}, '{job}', 'adapt', 'succeeded', "
            f"""'{{"target": "{dataset}"}}', 1, 0, '', 1, '[]', '2027-01-03 03:00:00');\n"""
        )
        for position, label in labels.items():
            more += f"""INSERT INTO "checked_labels" VALUES('{job}', {position}, '{label}');\n"""
    write_first_database(settings, more)
    store = Store(settings)

    assert DatasetLabels(store, jobs.get(store, "orphan").target_id).given() == {7: "food"}
    labels, classes = DatasetLabels(store, target), ["food", "sport"]
    assert labels.given() == {0: "sport", 5: "fod"}
    assert (labels.given(first)[0], labels.conflicts(0)) == ("food", ["food"])
    assert labels.random(np.ones(12, dtype=bool)) == [0, 5]
    assert labels.teachable(classes) == {0: "sport"}

    labels.merge({0: "sport", 5: "food"}, classes, [])
    labels = DatasetLabels(store, target)
    assert (labels.given(first), labels.conflicts(0)) == ({0: "sport", 5: "food"}, [])
    assert labels.random(np.ones(12, dtype=bool)) == [0, 5]
    store.database.engine.dispose()
