"""Reads a multipart body into one spool, with each file a window on it.

Starlette gives every file up to 1 MiB of memory or a descriptor of its own, and a folder of 40,000
images would exhaust either.
"""

import asyncio
import io
import resource
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import IO, BinaryIO, cast

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from adaptd.api.guard import is_form
from adaptd.datasets.ingest import Upload
from adaptd.errors import Busy, InvalidInput
from adaptd.store.backends import Store

_MAX_FIELDS = 100
_MAX_FIELD_BYTES = 64 * 1024
_SMALL_FORM_BYTES = 256 * 1024  # About what the server buffers for any connection.
# Forms that have arrived wait their turn on the event loop, so that threads remain for the rest.
_working_turns = asyncio.Semaphore(8)
_spools: set[IO[bytes]] = set()


@dataclass
class Form:
    fields: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    files: dict[str, list[Upload]] = field(default_factory=lambda: defaultdict(list))

    def check(self, *, files: Collection[str], fields: Collection[str]) -> None:
        """Refuses any other part."""
        for name in self.files.keys() - files:
            raise InvalidInput(f"{name[:100]}: files go in {' and '.join(files)}.")
        for name in self.fields.keys() - fields:
            raise InvalidInput(
                f"{name}: this must be a file. With curl, write -F {name}=@PATH."
                if name in files
                else f"{name[:100]}: there is no such field (see /docs)."
            )

    def values(self) -> dict[str, str]:
        """Each field's last value, leaving out blank ones."""
        return {name: values[-1] for name, values in self.fields.items() if values[-1]}

    def required_files(self, name: str) -> list[Upload]:
        if name not in self.files:
            raise InvalidInput(f"{name}: send at least one file. With curl: -F {name}=@PATH.")
        return self.files[name]


@asynccontextmanager
async def form_on_disk(request: Request, store: Store) -> AsyncIterator[Form]:
    with _spool(request, store) as spool:
        reader = _Reader(request, spool, store, "max_archive_members")
        async for chunk in request.stream():
            await run_in_threadpool(reader.feed, chunk)
        form = reader.finish()
        async with _working_turns:
            yield form


async def form_in_memory(request: Request, store: Store) -> Form:
    reader = _Reader(request, io.BytesIO(), store, "max_predict_items")
    async for chunk in request.stream():
        reader.feed(chunk)
    return reader.finish()


@contextmanager
def _spool(request: Request, store: Store) -> Iterator[IO[bytes]]:
    """Uploads, stalled or not, never take the descriptors that the service needs to answer."""
    is_chunked = "transfer-encoding" in request.headers
    if not is_chunked and int(request.headers.get("content-length", 0)) <= _SMALL_FORM_BYTES:
        yield io.BytesIO()
        return
    if len(_spools) >= resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4:
        raise Busy("Too many uploads are under way. Try again shortly.")
    # The file has no name, so it outlives the folder, whose lock would take another descriptor.
    with store.disk.scratch() as folder:
        spool = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    _spools.add(spool)
    try:
        with spool:
            yield spool
    finally:
        _spools.remove(spool)


class _Reader:
    def __init__(self, request: Request, spool: IO[bytes], store: Store, file_limit: str) -> None:
        content_type = request.headers.get("content-type", "")
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        if not is_form(content_type) or not boundary or len(boundary) > 200:
            raise InvalidInput("Send the files as multipart/form-data. With curl: -F file=@PATH.")
        self._spool, self._settings, self._file_limit = spool, store.settings, file_limit
        self._form, self._is_complete = Form(), False
        self._header, self._disposition = [b"", b""], b""
        self._start = self._file_count = self._field_count = 0
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._extend(0, data[start:end]),
                "on_header_value": lambda data, start, end: self._extend(1, data[start:end]),
                "on_header_end": self._end_header,
                "on_part_data": self._write,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def feed(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError as error:
            raise InvalidInput(f"The multipart body is malformed: {error}.") from None

    def finish(self) -> Form:
        del self._parser  # its callbacks form a cycle that would keep the spool in memory
        if not self._is_complete:
            raise InvalidInput("The multipart body ends before its closing boundary.")
        return self._form

    def _extend(self, half: int, data: bytes) -> None:
        self._header[half] += data

    def _end_header(self) -> None:
        if self._header[0].lower() == b"content-disposition":
            self._disposition = self._header[1]
        self._header = [b"", b""]

    def _write(self, data: bytes, start: int, end: int) -> None:
        self._spool.write(memoryview(data)[start:end])

    def _end_part(self) -> None:
        options = parse_options_header(self._disposition)[1]
        name = options.get(b"name", b"").decode(errors="replace")
        end = self._spool.tell()
        part = _Window(self._spool, self._start, end - self._start)
        if b"filename" in options:
            self._add_file(name, options[b"filename"].decode(errors="replace"), part)
        else:
            self._add_field(name, part)
        self._start, self._disposition = self._spool.seek(end), b""

    def _add_file(self, name: str, filename: str, part: "_Window") -> None:
        self._file_count += 1
        if self._file_count > getattr(self._settings, self._file_limit):
            raise self._settings.exceeded(self._file_limit, "The request has too many files")
        self._form.files[name].append(Upload(filename, cast(BinaryIO, part)))

    def _add_field(self, name: str, part: "_Window") -> None:
        self._field_count += 1
        if self._field_count > _MAX_FIELDS or part.size > _MAX_FIELD_BYTES:
            raise InvalidInput(
                f"{name[:100]}: a form may have {_MAX_FIELDS} text fields of {_MAX_FIELD_BYTES:,} "
                "bytes each. A file needs a filename in its part's header."
            )
        self._form.fields[name].append(part.read().decode(errors="replace"))

    def _end(self) -> None:
        self._is_complete = True


class _Window(io.BufferedIOBase):
    """A stretch of the spool as a file. One thread at a time may read a form's windows."""

    def __init__(self, spool: IO[bytes], start: int, size: int) -> None:
        self.size = size
        self._spool, self._start, self._position = spool, start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = (0, self._position, self.size)[whence] + offset
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self.size - self._position)
        self._spool.seek(self._start + min(self._position, self.size))
        data = self._spool.read(left if size is None or size < 0 else min(size, left))
        self._position += len(data)
        return data

    read1 = read
