import errno
import shutil

import diskcache
import pytest
import torch

from adaptd_worker.features.cache import FeatureCache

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
