import io
import shutil
import sqlite3
from contextlib import closing

import pytest
import torch

from adaptd.config.settings import Settings
from adaptd.datasets.ingest import Columns, Upload
from adaptd.datasets.stored import StoredDataset
from adaptd.store import datasets, feature_files, tables
from adaptd.store.erasure import erase_deleted
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.items import Items
from tests.harness.planted import cached, digest, found
from tests.harness.samples import table


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path)


@pytest.fixture
def cache(store):
    """Left open, as by a job that is running."""
    return FeatureCache(store.settings.cache / "features", 2**30)


def add(store, *texts):
    name, content = table([[text] for text in texts], header=["text"], name=f"{texts[0]}.csv")
    return datasets.create(store, [Upload(name, io.BytesIO(content))], Columns()).id


def key(text):
    return f"encoder/0/{digest(text)}"


def encode(store, cache, dataset_id, size=100):
    """Caches a value for each item, and returns a piece of each."""
    with datasets.folder(store, dataset_id) as folder:
        items = Items.of(StoredDataset(folder))
        values = torch.rand(len(items), size, generator=torch.Generator().manual_seed(size))
        cache.put([key(text.decode()) for text in items.contents(range(len(items)))], values)
    return [value.numpy().tobytes()[:32] for value in values]


def keys(store):
    return cached(store.settings.cache).keys()


@pytest.mark.parametrize("size", [100, 10_000])  # in the database, and in a file
def test_an_item_goes_with_the_last_dataset_that_has_it(store, cache, tmp_path, size):
    erase_deleted(store)
    first, never_opened = add(store, "own secret", "shared"), add(store, "shared", "other")
    traces = [b"own secret", digest("own secret").encode(), *encode(store, cache, first, size)]
    datasets.delete(store, first)
    assert keys(store) == {key("shared")}
    assert found(traces, [tmp_path])
    datasets.delete(store, never_opened)
    assert not found(traces, [tmp_path])


def test_tuned_blocks_go_with_their_source_and_prompts_with_any_dataset(store, cache):
    source, target, other = (add(store, name, "shared") for name in ("source", "target", "other"))
    with datasets.folder(store, source) as folder:
        tuned = cache.trained_on(Items.of(StoredDataset(folder)))
    made = {f"encoder/3/tail/{'a' * 64}", f"tuned/0/{digest('target')}"}
    tuned.put(sorted(made), torch.ones(2, 4))
    cache.put([f"encoder/prompt/{'b' * 64}", key("target")], torch.ones(2, 4))
    with datasets.folder(store, other):
        datasets.delete(store, other)
    assert keys(store) == made | {key("target")}
    datasets.delete(store, source)
    assert keys(store) == {key("target")}
    datasets.delete(store, target)
    assert not keys(store)


def test_what_a_cancelled_job_writes_after_the_delete_goes_too(store, cache):
    dataset = add(store, "early", "late")
    with datasets.folder(store, dataset):
        cache.put([key("early")], torch.ones(1, 4))
        datasets.delete(store, dataset)
        assert not keys(store)
        cache.put([key("late")], torch.ones(1, 4))
        erase_deleted(store)
    erase_deleted(store)
    assert not keys(store)


def test_what_the_first_version_left_behind_goes_at_the_first_sweep(store, cache, tmp_path):
    deleted, kept = add(store, "old secret", "a"), add(store, "kept", "b")
    traces = [b"old secret", b"half written", *encode(store, cache, deleted, 10_000)]
    encode(store, cache, kept)
    cache.put([f"encoder/3/tail/{'a' * 64}"], torch.ones(1, 4))
    (orphan := store.settings.cache / "features/features-1/00/00/0.val").parent.mkdir(parents=True)
    orphan.write_bytes(b"half written")
    with closing(sqlite3.connect(store.database.path)) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        database.execute(f"DELETE FROM {tables.datasets.name} WHERE id = ?", [deleted])
    shutil.rmtree(tmp_path / "objects" / "datasets" / deleted)
    shutil.rmtree(store.settings.cache / "marks")
    assert all(found([trace], [tmp_path]) for trace in traces)
    erase_deleted(store)
    assert not found(traces, [tmp_path])
    assert keys(store) == {key("kept"), key("b")}
    datasets.delete(store, kept)
    assert not keys(store)


def test_with_no_room_to_rewrite_the_cache_all_of_it_goes(store, cache, monkeypatch):
    deleted, other = add(store, "a", "b"), add(store, "c", "d")
    for dataset in (deleted, other):
        encode(store, cache, dataset)
    monkeypatch.setattr(feature_files, "has_room_to_compact", lambda path: False)
    datasets.delete(store, deleted)
    assert not keys(store)


def test_a_benchmark_can_keep_the_features_of_deleted_datasets(store, cache):
    store.settings.keep_features = True
    encode(store, cache, dataset := add(store, "a", "b"))
    datasets.delete(store, dataset)
    erase_deleted(store)
    assert keys(store) == {key("a"), key("b")}
