"""The feature cache as files: diskcache's SQLite table, and a file for each large value.

Workers fill it. This is the part that removes entries, which any process can do without torch.
"""

import re
import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from filelock import FileLock

from adaptd.store.compaction import compact, has_room_to_compact

VERSION_FOLDER = "features-1"
# An item's key ends in its digest. Half of that tells items apart, and fits in an array.
_ITEM_KEY = re.compile(r"/([0-9a-f]{16})[0-9a-f]{16}$")
_ROWS_AT_ONCE = 1000


def compaction_lock(folder: Path) -> FileLock:
    """diskcache gives up opening a database that stays locked for a minute."""
    return FileLock(folder / "compacting.lock")


def tag_for(dataset_folders: Iterable[Path]) -> str:
    """Marks an entry that must go with any one of these datasets."""
    return " ".join(sorted({unquote(folder.name).rpartition("/")[2] for folder in dataset_folders}))


class FeatureFiles:
    """The entries at one moment. Items are removed unless `keep` is told of them."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / VERSION_FOLDER / "cache.db"
        digests = array("Q", (digest for *_, digest in self._entries() if digest is not None))
        self._digests = np.unique(np.asarray(digests))
        self._is_kept = np.zeros(len(self._digests), bool)

    @property
    def is_all_kept(self) -> bool:
        return bool(self._is_kept.all())

    def keep(self, digests: Iterable[str | None]) -> bool:
        """True if that saves any entry."""
        short = np.array([int(digest[:16], 16) for digest in digests if digest], np.uint64)
        places = self._digests.searchsorted(short).clip(max=len(self._digests) - 1)
        places = places[self._digests[places] == short]
        saves = not self._is_kept[places].all()
        self._is_kept[places] = True
        return saves

    def remove_the_rest(self, dataset_ids: set[str]) -> None:
        """Along with what is tagged with another dataset, or belongs to neither item nor tag."""
        if not self._path.is_file():
            return
        unkept = set(self._digests[~self._is_kept].tolist())

        def is_needed(tag: str | None, digest: int | None) -> bool:
            if tag and not dataset_ids.issuperset(tag.split()):
                return False
            return bool(tag) if digest is None else digest not in unkept

        # On a disk too full to rewrite the cache, all of it goes.
        has_room = has_room_to_compact(self._path)
        entries = self._entries()
        self._delete([row for row, tag, item in entries if not (has_room and is_needed(tag, item))])
        with compaction_lock(self._folder):
            compact(self._path)

    def _entries(self) -> Iterator[tuple[int, str | None, int | None]]:
        """The row, the tag and the item's digest."""
        if not self._path.is_file():
            return
        with self._connect() as database:
            for row, key, tag in database.execute("SELECT rowid, key, tag FROM Cache"):
                item = _ITEM_KEY.search(key)
                yield row, tag, int(item[1], 16) if item else None

    def _delete(self, rows: Sequence[int]) -> None:
        with self._connect() as database:
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                with database:
                    batch = zip(rows[start : start + _ROWS_AT_ONCE])
                    database.executemany("DELETE FROM Cache WHERE rowid = ?", batch)
            # Also the files of a job that was killed before it had written their rows.
            files = set(self._path.parent.glob("*/*/*.val"))
            named = database.execute("SELECT filename FROM Cache WHERE filename IS NOT NULL")
            files -= {self._path.parent / name for (name,) in named}
        for file in files:
            file.unlink(missing_ok=True)

    def _connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._path, timeout=60))
