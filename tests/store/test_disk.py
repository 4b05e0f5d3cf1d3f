import os

import pytest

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
