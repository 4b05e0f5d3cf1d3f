"""Uploads to a flat list of files. Members are read in place, never extracted under their names."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import IO, Any, BinaryIO, NamedTuple, cast

from adaptd.config.limits import MIB, DatasetLimits
from adaptd.datasets.encoding import open_text
from adaptd.datasets.kinds import (
    HEAD_BYTES,
    TABLES,
    Kind,
    is_clutter,
    kind_of_content,
    kind_of_name,
)
from adaptd.datasets.reading import Reading
from adaptd.datasets.text import clean_text
from adaptd.errors import InvalidInput

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeDecodeError,
)
_DECOMPRESSORS: dict[Kind, Callable[..., Any]] = {
    Kind.GZIP: gzip.open,
    Kind.BZIP2: bz2.open,
    Kind.XZ: lzma.open,
}
_PACKED = {Kind.ZIP, Kind.TAR, *_DECOMPRESSORS}
_PACKED_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2|txz|gz|bz2|xz)$", re.IGNORECASE)
_UTF8_NAME_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_MAX_NESTING = 4
_MAX_INNER_ARCHIVES = 256  # Each holds a temporary file open.
MAX_PATH_CHARS = 1000
_MAX_PATH_DEPTH = 32
_RATIO_FREE_BYTES = 256 * MIB

# An archive's way to open its entries. Members share it: a closure each would cost 50 MB in a
# large archive.
Opener = Callable[[Any], AbstractContextManager[IO[bytes]]]
Entry = tuple[str, int, Opener, Any]


class Upload(NamedTuple):
    name: str
    file: BinaryIO


@dataclass(slots=True, eq=False)
class Member:
    path: str
    size: int
    kind: Kind
    _opener: Opener
    _entry: Any

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _naming_damage(self.path), self._opener(self._entry) as file:
            file.seek(0)
            yield file

    def read(self, at_most: int | None = None) -> bytes:
        # Always with a size: without one, zipfile inflates a member past what it declared.
        with self.open() as file:
            return file.read(at_most or self.size + 1)


class Unpacker:
    """Lists the files of one upload. They can be read until `cleanup` closes."""

    def __init__(self, reading: Reading, cleanup: ExitStack) -> None:
        self._reading, self._limits, self._warnings = reading, reading.limits, reading.warnings
        self._cleanup = cleanup
        self._entries = self._copies = 0
        self._uploaded_bytes = self._copied_bytes = self._listed_bytes = 0

    def unpack(self, uploads: Sequence[Upload]) -> list[Member]:
        files = [_whole_file(_clean_path(name) or "upload", file) for name, file in uploads]
        self._uploaded_bytes = sum(file.size for file in files)
        if len(files) > 1:
            files = [file for file in files if not is_clutter(file.path)]
        members: list[Member] = []
        for file in files:
            members += self._expand(file, alone=len(files) == 1, depth=0)
        return members

    def _expand(self, member: Member, *, alone: bool, depth: int) -> Iterator[Member]:
        """An archive beside other files stands for a folder of its name."""
        if member.kind not in _PACKED:
            self._listed_bytes += member.size
            self._check_bytes(self._listed_bytes, member.path)
            yield member
            return
        if depth > _MAX_NESTING:
            raise InvalidInput(f"{member.path} lies inside too many archives. Unpack it first.")
        stem = _PACKED_SUFFIX.sub("", member.path)
        if member.kind in _DECOMPRESSORS:
            with member.open() as packed, _DECOMPRESSORS[member.kind](packed) as stream:
                inside = [_whole_file(stem, self._copy(stream, member.path))]
        else:
            # The archive readers seek, which only a real file does quickly.
            file = self._cleanup.enter_context(member.open())
            if isinstance(file, zipfile.ZipExtFile):
                file = self._copy(file, member.path)
            entries = self._zip_entries if member.kind is Kind.ZIP else self._tar_entries
            with _naming_damage(member.path):
                inside = [
                    _archived_file(path if alone else f"{stem}/{path}", size, opener, entry)
                    for name, size, opener, entry in entries(file, member.path)
                    if (path := _clean_path(name)) and not is_clutter(path)
                ]
        for each in inside:
            yield from self._expand(each, alone=alone and len(inside) == 1, depth=depth + 1)

    def _zip_entries(self, file: IO[bytes], name: str) -> Iterator[Entry]:
        archive = open_zip(file, name, self._limits)
        self._count(len(archive.filelist), name)
        legacy = self._legacy_names(archive, name)
        opener = archive.open
        for info in archive.filelist:
            path = legacy.get(info, info.filename)
            if info.external_attr >> 28 == 0o12:
                self._warnings.add("ignored_files", f"{path} (a link)")
            elif not path.endswith(("/", "\\")):
                yield path, info.file_size, opener, info

    def _legacy_names(self, archive: zipfile.ZipFile, name: str) -> dict[zipfile.ZipInfo, str]:
        """A name without the UTF-8 flag is in the code page of the computer that wrote it."""
        raw = {
            info: info.filename.encode("cp437", "replace")
            for info in archive.filelist
            if not info.flag_bits & _UTF8_NAME_FLAG and not info.filename.isascii()
        }
        if not raw:
            return {}
        # The option is for the files' contents, if any are text: names have another code page.
        kinds = {kind_of_name(path) for path in archive.namelist() if not is_clutter(path)}
        has_text = bool(kinds & {Kind.TEXT, *TABLES})
        words = (word for path in raw.values() for word in re.split(rb"[/.]", path))
        sample = io.BytesIO(b" ".join(dict.fromkeys(word for word in words if not word.isascii())))
        given = None if has_text else self._reading.columns.encoding
        with open_text(sample, f"A file name in {name}", given) as stream:
            if not has_text:
                self._reading.note_encoding(stream.encoding, name)
            return {info: path.decode(stream.encoding) for info, path in raw.items()}

    def _tar_entries(self, file: IO[bytes], name: str) -> Iterator[Entry]:
        def check_read(size: int) -> None:
            if size >= MIB:  # tarfile reads a longer header in pieces of this size
                raise tarfile.ReadError("a header is too long")

        guarded = _Guarded(file, check_read)
        archive = tarfile.TarFile(
            fileobj=cast(IO[bytes], guarded), encoding="utf-8", errors="replace"
        )
        opener = cast(Opener, archive.extractfile)
        for info in archive:
            self._count(1, name)
            info.pax_headers = {}  # Already applied, and the larger part of an entry's memory.
            if info.isreg():
                yield info.name, info.size, opener, info
            elif not info.isdir():
                self._warnings.add("ignored_files", f"{info.name} (a link or device)")
        # tarfile takes a cut or damaged header for the end, where a whole archive has zeros.
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it ends too soon")
        guarded.lift()

    def _copy(self, stream: IO[bytes], name: str) -> IO[bytes]:
        self._copies += 1
        if self._copies > _MAX_INNER_ARCHIVES:
            raise InvalidInput(
                f"{name} is one packed file too many. Put plain files in one archive."
            )
        copy = self._cleanup.enter_context(tempfile.TemporaryFile(dir=self._reading.scratch))  # noqa: SIM115
        while True:
            # Only around the read: an OSError from the write is a full disk, not a bad upload.
            with _naming_damage(name, OSError):
                block = stream.read(MIB)
            if not block:
                return copy
            self._copied_bytes += len(block)
            self._check_bytes(self._copied_bytes, name)
            copy.write(block)

    def _count(self, entries: int, name: str) -> None:
        self._entries += entries
        if self._entries > self._limits.max_archive_members:
            raise self._limits.exceeded("max_archive_members", f"{name} holds too many files")

    def _check_bytes(self, total: int, name: str) -> None:
        problem = f"With {name}, the upload unpacks to at least {total:,} bytes"
        if total > self._limits.max_unpacked_bytes:
            raise self._limits.exceeded("max_unpacked_bytes", problem)
        if total > max(_RATIO_FREE_BYTES, self._uploaded_bytes * self._limits.max_unpack_ratio):
            raise self._limits.exceeded("max_unpack_ratio", f"{problem}, too many times its size")


def open_zip(file: IO[bytes], name: str, limits: DatasetLimits) -> zipfile.ZipFile:
    """zipfile loads a whole directory before it can be counted, so count it as it is read."""

    def check_read(size: int) -> None:
        start, entries = file.tell(), 0
        for offset in range(0, size, MIB):
            entries += file.read(min(MIB, size - offset)).count(b"PK\x01\x02")
            if entries > limits.max_archive_members or offset > 512 * limits.max_archive_members:
                raise limits.exceeded("max_archive_members", f"{name} holds too many files")
        file.seek(start)

    guarded = _Guarded(file, check_read)
    with _naming_damage(name, ValueError, OSError, NotImplementedError):
        archive = zipfile.ZipFile(cast(IO[bytes], guarded))
    guarded.lift()
    for info in archive.filelist:
        if info.header_offset < 0:
            raise InvalidInput(f"{name} is damaged, or one part of a split archive.")
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise InvalidInput(f"{name} is protected by a password. Zip it again without one.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            method = zipfile.compressor_names.get(info.compress_type, "an unknown method")  # type: ignore[attr-defined]
            raise InvalidInput(
                f"{name} is compressed with {method}. Zip it with plain Deflate, or upload a tar."
            )
    return archive


class _Guarded:
    """A file that asks before each read, while an archive's own headers set the sizes."""

    def __init__(self, file: IO[bytes], check_read: Callable[[int], None]) -> None:
        self._file = file
        self._check_read: Callable[[int], None] | None = check_read
        self.seek, self.tell = file.seek, file.tell

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if self._check_read:
            self._check_read(size)
        return self._file.read(size)

    def lift(self) -> None:
        self._check_read = None


@contextmanager
def _naming_damage(name: str, *others: type[Exception]) -> Iterator[None]:
    damage: tuple[type[Exception], ...] = (*_DAMAGE, *others)
    try:
        yield
    except damage as error:
        raise InvalidInput(f"{name} is damaged or cut short ({error}). Pack it again.") from error


def _whole_file(path: str, file: IO[bytes]) -> Member:
    size = file.seek(0, 2)
    file.seek(0)
    kind = kind_of_content(file.read(HEAD_BYTES), path)
    return Member(path, size, kind, nullcontext, file)


def _archived_file(path: str, size: int, opener: Opener, entry: Any) -> Member:
    member = Member(path, size, kind_of_name(path), opener, entry)
    # Looking into every image and text would take as long again as reading them.
    if member.kind not in (Kind.IMAGE, Kind.TEXT):
        member.kind = kind_of_content(member.read(HEAD_BYTES), path)
    return member


def _clean_path(name: str) -> str:
    parts = clean_text(name).replace("\\", "/").split("/")
    if len(name) > MAX_PATH_CHARS or len(parts) > _MAX_PATH_DEPTH:
        raise InvalidInput(f"The path {'/'.join(parts)[:100]}… is too long or too deep.")
    path = "/".join(part for part in parts if part not in ("", ".", ".."))
    return name if path == name else path  # One string in memory for each member, not two.
