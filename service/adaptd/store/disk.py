"""This machine's working folders: scratch space, copies from S3, and marks of what it has read.

A folder in use carries a shared lock, which the system drops however its user dies. So any process
may remove any folder that it can lock exclusively.
"""

import errno
import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from adaptd.errors import InvalidInput


class LocalDisk:
    def __init__(self, root: Path, copy_bytes: int) -> None:
        self._root = root
        self._scratch, self._copies = root / "scratch", root / "copies"
        self._marks = root / "marks"
        self._copy_bytes = copy_bytes

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        make_private(self._root)  # it may be deleted at any time
        self._scratch.mkdir(exist_ok=True)
        with ExitStack() as stack:
            while not _lock(folder := Path(tempfile.mkdtemp(dir=self._scratch)), stack):
                pass  # a sweep came between making and locking it
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            yield folder

    @contextmanager
    def copy(self, name: str, download: Callable[[Path], None]) -> Iterator[Path]:
        """The folder that `download` fills, fetched only if it is not here already."""
        folder = self._copies / quote(name, safe="")
        with ExitStack() as stack:
            if not _lock(folder, stack):
                with self.scratch() as scratch:
                    self._copies.mkdir(exist_ok=True)
                    (fresh := scratch / "copy").mkdir()
                    download(fresh)
                    _lock(fresh, stack)
                    try:
                        fresh.rename(folder)
                    except OSError:
                        if not _lock(folder, stack):  # unless someone else fetched it first
                            raise
                self._trim()
            os.utime(folder)
            yield folder

    def mark(self, name: str) -> Path:
        """Records that this machine may hold something derived from `name`."""
        make_private(self._root)
        self._marks.mkdir(exist_ok=True)
        (mark := self._marks / quote(name, safe="")).touch()  # which even a full disk allows
        return mark

    @contextmanager
    def using(self, name: str) -> Iterator[None]:
        """Marks it, and keeps the mark from being removed."""
        with ExitStack() as stack:
            while not _lock(self.mark(name), stack):
                pass
            yield

    def marked(self) -> set[str]:
        return {unquote(mark.name) for mark in self._marks.glob("*")}

    @contextmanager
    def unmarking(self, names: set[str]) -> Iterator[bool]:
        """Removes the marks that are not in use, if the block succeeds. True if there are any."""
        marks = [self._marks / quote(name, safe="") for name in names]
        unused = [mark for mark in marks if _is_unused(mark)]
        yield bool(unused)
        for mark in unused:
            self._remove_unused(mark)

    def drop_copy(self, name: str) -> None:
        self._remove_unused(self._copies / quote(name, safe=""))

    def sweep(self, still_stored: Callable[[str], bool]) -> None:
        """Removes what dead processes left, and copies of what has been deleted."""
        for folder in self._scratch.glob("*"):
            with ExitStack() as stack:
                if _lock(folder, stack, exclusive=True):
                    shutil.rmtree(folder, ignore_errors=True)
        for folder in self._copies.glob("*"):
            if not still_stored(unquote(folder.name)):
                self._remove_unused(folder)
        self._trim()

    def _trim(self) -> None:
        copies = []
        for folder in self._copies.glob("*"):
            with suppress(FileNotFoundError):
                size = sum(file.stat().st_size for file in folder.rglob("*"))
                copies.append((folder.stat().st_mtime, size, folder))
        excess = sum(size for _, size, _ in copies) - self._copy_bytes
        # The newest stays whatever its size, since its user may be about to read it.
        for _, size, folder in sorted(copies)[:-1]:
            if excess > 0 and self._remove_unused(folder):
                excess -= size

    def _remove_unused(self, folder: Path) -> bool:
        with ExitStack() as stack:
            if not _lock(folder, stack, exclusive=True):
                return False
            # Moved first, so that a crash cannot leave half a copy under its name.
            folder.rename(stack.enter_context(self.scratch()) / "removed")
            return True


def make_private(folder: Path) -> None:
    """Makes the folder if need be, and closes it to other users."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    if not mode & 0o077:
        return None
    if not mode & stat.S_ISVTX:  # as /tmp is, which must stay open
        with suppress(PermissionError):
            return folder.chmod(0o700)
    raise InvalidInput(
        f"Other users can open {folder}, and it is shared or not this user's to close. "
        f"Name a folder of its own, such as {folder / 'adaptd'}.",
        code="folder_not_private",
    )


def is_disk_full(error: Exception) -> bool:
    """By its words, which are all that libraries written in Rust or C keep of the cause."""
    phrases = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
    return any(phrase in str(error) for phrase in phrases)


def _is_unused(mark: Path) -> bool:
    with ExitStack() as stack:
        return _lock(mark, stack, exclusive=True)


def _lock(folder: Path, stack: ExitStack, *, exclusive: bool = False) -> bool:
    """Locks until `stack` closes. False if the folder is gone or, when exclusive, in use."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
        return os.path.samestat(os.fstat(descriptor), folder.stat())
    except (FileNotFoundError, BlockingIOError):
        return False
