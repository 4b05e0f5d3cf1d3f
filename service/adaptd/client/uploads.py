"""Turns a folder, a file or a table into one file that the client can stream to the service."""

import os
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any, Protocol

from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput

StrPath = str | os.PathLike[str]
OnBytes = Callable[[int, int], None]  # bytes so far, bytes in all


class DataFrame(Protocol):
    """A table from pandas, Polars, Arrow or any library that exports Arrow data."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table = DataFrame | Mapping[str, Sequence[Any]]


class ReportingFile(BufferedReader):
    """A file that tells how much of it has been read."""

    def __init__(self, path: Path, on_progress: OnBytes | None) -> None:
        super().__init__(FileIO(path))
        self._size = path.stat().st_size
        self._on_progress = on_progress

    def read(self, size: int | None = -1, /) -> bytes:
        chunk = super().read(size)
        if self._on_progress:
            self._on_progress(self.tell(), self._size)
        return chunk


@contextmanager
def as_file(data: StrPath | Table) -> Iterator[Path]:
    """Folders and tables are packed on disk, so the service learns the size before the bytes."""
    with tempfile.TemporaryDirectory(prefix="adaptd-upload-") as scratch:
        if not isinstance(data, str | os.PathLike):
            yield _write_table(data, Path(scratch, "table.parquet"))
        elif (path := Path(data)).is_dir():
            yield _zip_folder(path, Path(scratch, f"{path.resolve().name}.zip"))
        else:
            yield path


def folder_name(data: StrPath | Table) -> str | None:
    """What to call a folder's dataset, which the service would name after the zip."""
    if isinstance(data, str | os.PathLike) and Path(data).is_dir():
        return single_line(Path(data).resolve().name) or None
    return None


def _files_under(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """In name order, without hidden entries. Links are followed, except back up the tree."""
    real = folder.resolve()
    if real in ancestors:
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _files_under(path, ancestors | {real})
        else:
            yield path


def printable(path: StrPath) -> str:
    """File names need not be valid UTF-8, but names in archives and requests must be."""
    return os.fsencode(path).decode(errors="backslashreplace").replace("\\x", "%")


def _zip_folder(folder: Path, destination: Path) -> Path:
    # Stored, not compressed: images do not shrink.
    with zipfile.ZipFile(destination, "w", strict_timestamps=False) as archive:
        for path in _files_under(folder):
            archive.write(path, printable(path.relative_to(folder).as_posix()))
        if not archive.filelist:
            raise InvalidInput(f"The folder {folder} holds no files.")
    return destination


def _write_table(data: Table, destination: Path) -> Path:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pa.table(data)
    except pa.ArrowException as error:
        raise InvalidInput(f"The table cannot be uploaded: {error}") from error
    # pandas exports the unnamed index of a filtered or shuffled frame as a column.
    columns = [name for name in table.column_names if not name.startswith("__index_level_")]
    pq.write_table(table.select(columns), destination)
    return destination
