import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from adaptd.config.settings import Settings
from adaptd.datasets.ingest import Columns, Upload
from adaptd.errors import AdaptdError, Conflict, InvalidInput, NotFound
from adaptd.store import datasets, states, tables
from adaptd.store.backends import Store
from adaptd.store.backup import back_up
from adaptd.store.database import Database
from adaptd.store.migrate import revision_of
from adaptd.store.objects import Objects
from adaptd.store.restore import restore
from tests.harness import tiny


def add_dataset(store, seed):
    name, content = tiny.texts(seed)
    return datasets.create(store, [Upload(name, io.BytesIO(content))], Columns()).id


def contents(settings):
    """Every row and every stored file."""
    with closing(Database(settings)) as database:
        rows = {
            name: [dict(row) for row in database.rows(table.select().order_by(*table.primary_key))]
            for name, table in tables.metadata.tables.items()
        }
    root = settings.data_dir / "objects"
    return rows, {f.relative_to(root): f.read_bytes() for f in root.rglob("*") if f.is_file()}


@pytest.fixture
def backup(tmp_path_factory):
    return tmp_path_factory.mktemp("backup")


def test_every_row_and_file_survives_a_move_to_sqlite_and_back(store, submit, backup, tmp_path):
    submit()
    states.cancel(store, submit())
    before, other = contents(store.settings), Settings(data_dir=tmp_path / "other")
    back_up(store.settings, backup / "there")
    restore(other, backup / "there", replace=False)
    assert contents(other) == before

    back_up(other, backup / "back")
    add_dataset(store, 1)
    store.database.close()
    with pytest.raises(Conflict, match="--replace"):
        restore(store.settings, backup / "back", replace=False)
    restore(store.settings, backup / "back", replace=True)
    assert contents(store.settings) == before


def test_a_dataset_deleted_during_a_backup_is_left_out_whole(store, backup, monkeypatch):
    doomed, kept = add_dataset(store, 0), add_dataset(store, 1)
    get = Objects.get

    def get_and_delete(objects, key, path):
        get(objects, key, path)
        if doomed in key:
            datasets.delete(store, doomed)

    monkeypatch.setattr(Objects, "get", get_and_delete)
    assert back_up(store.settings, backup) == {f"datasets/{kept}"}
    assert [folder.name for folder in backup.glob("objects/*/*")] == [kept]
    assert doomed.encode() not in (backup / "adaptd.db").read_bytes()


def test_a_backup_that_would_be_incomplete_or_overwrite_another_is_refused(tmp_path, backup):
    settings = Settings(data_dir=tmp_path / "data")
    with pytest.raises(NotFound, match="no database"):
        back_up(settings, backup)
    dataset = add_dataset(Store(settings), 0)
    with pytest.raises(Conflict, match="not empty"):
        back_up(settings, tmp_path)
    shutil.rmtree(settings.data_dir / "objects")
    with pytest.raises(AdaptdError, match=dataset):
        back_up(settings, backup)
    assert not list(backup.iterdir())


def test_a_damaged_backup_restores_nothing_and_a_damaged_database_is_replaced(tmp_path, backup):
    store = Store(settings := Settings(data_dir=tmp_path))
    add_dataset(store, 0)
    back_up(settings, backup / "good")
    store.database.close()
    before = contents(settings)
    for name in ("unfinished", "garbled", "emptied"):
        shutil.copytree(backup / "good", backup / name)
    (backup / "unfinished" / "adaptd.db").unlink()
    (backup / "garbled" / "adaptd.db").write_bytes(b"garbled" * 1000)
    shutil.rmtree(backup / "emptied" / "objects")
    for name in ("unfinished", "garbled", "emptied"):
        with pytest.raises((InvalidInput, NotFound), match=r"not a finished|Nothing was restored"):
            restore(settings, backup / name, replace=True)
        assert contents(settings) == before
    (tmp_path / "adaptd.db").write_bytes(b"garbled" * 1000)
    restore(settings, backup / "good", replace=True)
    assert contents(settings) == before


def test_the_first_version_is_backed_up_as_it_is_and_migrated_by_a_restore(settings, backup):
    (old := backup / "old").mkdir()
    with closing(sqlite3.connect(old / "adaptd.db")) as connection:
        connection.executescript(Path(__file__).with_name("database_0001.sql").read_text())
        owned = connection.execute(
            "SELECT 'datasets/' || id FROM datasets UNION SELECT 'models/' || id FROM models "
            "UNION SELECT 'jobs/' || id || '/1' FROM jobs WHERE status = 'succeeded'"
        ).fetchall()
    for (prefix,) in owned:
        (old / "objects" / prefix).mkdir(parents=True)
        (old / "objects" / prefix / "file").write_text(prefix)
    first = Settings(data_dir=old)
    back_up(first, backup / "new")
    assert revision_of(Database(first)) == "0001"
    restore(settings, backup / "new", replace=False)
    Store(first)
    restored, migrated = contents(settings), contents(first)
    for rows, _ in (restored, migrated):
        del rows["alias_moves"][0]["at"]  # the time of each one's migration
    assert restored == migrated
