import io
from datetime import UTC, datetime

import pytest

from adaptd.config.settings import Settings
from adaptd.datasets.ingest import Columns, Upload
from adaptd.store import datasets, jobs, tables
from adaptd.store.backends import Store
from tests.harness import samples
from tests.harness.servers import fresh_database


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    """Of an empty database."""
    if request.param == "sqlite":
        yield Settings(data_dir=tmp_path)
    else:
        with fresh_database(request.getfixturevalue("postgres_url")) as url:
            yield Settings(data_dir=tmp_path, database_url=url)


@pytest.fixture
def store(settings):
    store = Store(settings)
    yield store
    store.database.engine.dispose()


@pytest.fixture
def dataset_id(store):
    name, content = samples.SOURCE_TEXT
    return datasets.create(store, [Upload(name, io.BytesIO(content))], Columns()).id


@pytest.fixture
def submit(store, dataset_id):
    return lambda: jobs.submit(store, {}, [dataset_id], None).id


@pytest.fixture
def add_model(store):
    """Adds a model that has no bundle, and returns its id."""

    def add(model_id, labels=("food", "sport"), modality="text"):
        row = {"id": model_id, "modality": modality, "labels": labels, "backbone": "tiny"}
        with store.database.write() as connection:
            connection.execute(tables.models.insert().values(created_at=datetime.now(UTC), **row))
        return model_id

    return add


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "file").write_text("content")
    return folder
