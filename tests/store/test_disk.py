import os
import shutil

import pytest

from adaptd.config.settings import Settings
from adaptd.errors import InvalidInput
from adaptd.store.backends import Store
from adaptd.store.disk import LocalDisk


def hundred_bytes(folder):
    (folder / "file").write_bytes(bytes(100))


def copies(root):
    return {folder.name for folder in (root / "copies").iterdir()}


def test_copies_are_bounded_but_one_in_use_stays(tmp_path):
    disk = LocalDisk(tmp_path, copy_bytes=350)
    with disk.copy("used", hundred_bytes) as used:
        os.utime(used, (0, 0))
        for age, name in enumerate("abcd", 1):
            with disk.copy(name, hundred_bytes) as folder:
                os.utime(folder, (age, age))
        assert copies(tmp_path) == {"used", "c", "d"}
    with disk.copy("d", pytest.fail) as folder:
        assert (folder / "file").exists()


def test_a_broken_download_is_not_kept(tmp_path):
    def broken(folder):
        hundred_bytes(folder)
        raise ConnectionError

    with pytest.raises(ConnectionError), LocalDisk(tmp_path, 1000).copy("a", broken):
        pass
    assert not list(tmp_path.glob("*/*"))


def test_a_sweep_takes_only_what_nobody_holds_or_stores(tmp_path):
    disk = LocalDisk(tmp_path, 1000)
    for name in ("kept", "datasets/deleted"):
        with disk.copy(name, hundred_bytes):
            pass
    with disk.scratch() as held:
        (held.parent / "left-by-a-dead-process").mkdir()
        disk.sweep(lambda name: name != "datasets/deleted")
        assert list(held.parent.iterdir()) == [held]
    assert copies(tmp_path) == {"kept"}


@pytest.mark.parametrize("existing", [False, True])
def test_other_users_cannot_open_the_data_the_cache_or_the_storage(settings, tmp_path, existing):
    data, cache, storage = folders = [tmp_path / name for name in ("data", "cache", "storage")]
    for folder in folders if existing else ():
        folder.mkdir()
        folder.chmod(0o755)
    places = {"data_dir": data, "cache_dir": cache, "storage_url": storage.as_uri()}
    store = Store(settings.model_copy(update=places))
    store.database.close()
    assert [folder.stat().st_mode & 0o777 for folder in folders] == [0o700] * 3
    shutil.rmtree(cache)
    with store.disk.scratch():
        assert cache.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_all_users_share_is_refused_and_left_open(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(InvalidInput, match="folder of its own"):
        Store(Settings(data_dir=tmp_path))
    assert tmp_path.stat().st_mode & 0o7777 == 0o1777
