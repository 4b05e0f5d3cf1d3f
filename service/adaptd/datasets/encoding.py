"""Bytes to text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import chardet

from adaptd.errors import InvalidInput

_BLOCK = 128 * 1024
_ADVICE = "Set encoding to the one it was saved in, or save it as UTF-8."


class Undecodable(InvalidInput):
    pass


def codec_name(encoding: str) -> str:
    try:
        return codecs.lookup(io.TextIOWrapper(io.BytesIO(), encoding).encoding).name
    except (LookupError, ValueError):
        raise InvalidInput(
            f"encoding is {encoding!r}, which is unknown. Use a name such as utf-8 or cp1252."
        ) from None


@contextmanager
def open_text(file: IO[bytes], name: str, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """The file as a stream of text from its start. The file stays open afterwards."""
    if encoding is None:
        found = chardet.detect(_sample(file), prefer_superset=False, no_match_encoding=None)
        encoding = found["encoding"]
    if encoding is None:
        raise Undecodable(f"{name} is not text in a known encoding. {_ADVICE}")
    file.seek(0)
    stream = io.TextIOWrapper(file, encoding=codec_name(encoding))
    try:
        yield stream
    except UnicodeError as error:
        raise Undecodable(f"{name} is not {stream.encoding} throughout. {_ADVICE}") from error
    finally:
        if not file.closed:
            stream.detach()


def _sample(file: IO[bytes]) -> bytes:
    """A file may be larger than memory, and a start that is all ASCII tells nothing."""
    file.seek(0)
    for block in iter(partial(file.read, _BLOCK), b""):
        if not block.isascii():
            return block + file.read(_BLOCK)
    file.seek(0)
    return file.read(_BLOCK)
