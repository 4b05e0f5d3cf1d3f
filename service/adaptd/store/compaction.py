"""Removes deleted rows from an SQLite file's bytes.

`secure_delete` is not enough: it leaves the write-ahead log, the copies that rebalancing made, and
whatever was deleted without it.
"""

import errno
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

_WRITER_SECONDS, _READER_MILLISECONDS = 30, 2000


def has_room_to_compact(path: Path) -> bool:
    """For a temporary copy, and for the same again in the log."""
    return shutil.disk_usage(path).free > 2 * path.stat().st_size


def compact(path: Path) -> None:
    """Raises OSError or sqlite3.Error if it has to be tried again later."""
    if not has_room_to_compact(path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    with closing(sqlite3.connect(path, timeout=_WRITER_SECONDS)) as database:
        database.execute("VACUUM")
        # Writers wait for as long as this waits for readers.
        database.execute(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
        is_blocked, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            raise sqlite3.OperationalError("another process is using the write-ahead log")
