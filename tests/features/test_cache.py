import errno
import shutil

import diskcache
import pytest
import torch

from adaptd.datasets.stored import StoredDataset
from adaptd.store.feature_files import FeatureFiles
from adaptd_worker.features.cache import FeatureCache
from tests.harness.jobs import MINILM, run_job, store_rows, topical
from tests.harness.planted import cached

MB = 2**20


def test_the_cache_leaves_half_of_a_small_disk_free(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=40 * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    cache = FeatureCache(tmp_path, 1000 * MB)
    for number in range(50):
        cache.put([str(number)], [torch.zeros(1024, 256)])
    assert 10 * MB <= sum(file.stat().st_size for file in tmp_path.rglob("*.val")) <= 21 * MB


def test_a_write_that_fails_leaves_no_file_that_the_cache_does_not_count(tmp_path, monkeypatch):
    cache, store = FeatureCache(tmp_path, 100 * MB), diskcache.Disk.store

    def store_two(*arguments, key):
        if key == "c":
            raise OSError(errno.ENOSPC, "full")
        return store(*arguments, key=key)

    monkeypatch.setattr(diskcache.Disk, "store", store_two)
    with pytest.raises(OSError, match="full"):
        cache.put("abc", torch.zeros(3, 1024, 256))
    assert len(list(tmp_path.rglob("*.val"))) == sum(key in cache for key in "abc") == 2


def test_tuned_blocks_and_their_features_last_as_long_as_their_source(tmp_path):
    source = store_rows(tmp_path / "source", topical(0, (30, 30)))
    target = store_rows(tmp_path / "target", topical(1, (25, 25)))
    folder = tmp_path / "features"
    run_job(tmp_path / "job", source, target, backbone=MINILM, trainable_blocks=1, cache=folder)
    before = cached(tmp_path).keys()
    (tail,) = (key for key in before if "/tail/" in key)
    frozen = {key for key in before - {tail} if key[:32] == tail[:32]}
    assert len(before - frozen) > 1

    def left_with(*datasets):
        files = FeatureFiles(folder)
        files.keep(StoredDataset(source).digests + StoredDataset(target).digests)
        files.remove_the_rest({dataset.name for dataset in datasets})
        return cached(tmp_path).keys()

    assert left_with(source) == before
    assert left_with(target) == frozen
