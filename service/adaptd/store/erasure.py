"""Removes from this machine what was derived from datasets that have been deleted.

No message is sent, so a machine that was down misses nothing. Opening a dataset leaves a mark in
the cache, and a mark whose dataset is gone has the cache checked against the datasets that exist.
"""

from contextlib import suppress

import structlog
from filelock import FileLock
from sqlalchemy import select

from adaptd.datasets.stored import StoredDataset
from adaptd.errors import AdaptdError
from adaptd.store.backends import Store
from adaptd.store.disk import make_private
from adaptd.store.feature_files import FeatureFiles
from adaptd.store.objects import dataset_prefix
from adaptd.store.tables import datasets

log = structlog.get_logger(__name__)

_CONTENT = "content.bin"  # the bulk of a dataset, which its digests do not need


def erase_deleted(store: Store, *, even_in_use: bool = False) -> None:
    """A cancelled job may still be writing. Its dataset's mark stays until it has stopped."""
    cache, disk = store.settings.cache, store.disk
    # Until this file exists, the cache and the database may hold what version 0.1.0 left behind.
    checked = cache / "checked"
    if store.settings.keep_features or (checked.exists() and not _deleted(store)):
        return
    make_private(cache)
    with FileLock(cache / "erasing.lock"):
        deleted = _deleted(store)
        with disk.unmarking(deleted) as unused:
            if checked.exists() and not (unused or (deleted and even_in_use)):
                return
            disk.sweep(lambda prefix: prefix not in deleted)
            _erase_features(store)
        if not checked.exists():
            store.database.compact()
            checked.touch()
        log.info("cache checked against the datasets", deleted=sorted(deleted))


def _deleted(store: Store) -> set[str]:
    marked = store.disk.marked()  # first, so that a new dataset is not taken for a deleted one
    return marked and marked - set(map(dataset_prefix, _dataset_ids(store)))


def _dataset_ids(store: Store) -> list[str]:
    return [row["id"] for row in store.database.rows(select(datasets.c.id).order_by("seq"))]


def _erase_features(store: Store) -> None:
    features = FeatureFiles(store.settings.cache / "features")  # first, for the same reason
    dataset_ids = _dataset_ids(store)
    for prefix in map(dataset_prefix, dataset_ids):
        if features.is_all_kept:
            break
        with (
            # One that has just been deleted too, or is damaged, keeps nothing.
            suppress(AdaptdError, FileNotFoundError, ValueError),
            store.objects.folder_without(prefix, _CONTENT) as folder,
        ):
            if features.keep(StoredDataset(folder).digests):
                store.disk.mark(prefix)  # it has inherited those entries
    features.remove_the_rest(set(dataset_ids))
