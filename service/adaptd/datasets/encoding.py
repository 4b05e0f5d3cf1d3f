"""Bytes to text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from adaptd.errors import InvalidInput

# Left to choose among all that it knows, the detector takes cp1252 for its neighbours.
TEXT_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "cp1251",
    "gb18030",
    "cp932",
]
_BLOCK = 128 * 1024


def detect_encoding(data: bytes, name: str, among: list[str] = TEXT_ENCODINGS) -> str:
    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=among,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise InvalidInput(f"{name} is not text in a known encoding. Save it as UTF-8.")
    return encoding


@contextmanager
def open_text(file: IO[bytes], name: str) -> Iterator[IO[str]]:
    """The file as a stream of text from its start. The file stays open afterwards."""
    encoding = detect_encoding(_telling_block(file), name)
    file.seek(0)
    stream = io.TextIOWrapper(file, encoding=encoding)
    try:
        yield stream
    except UnicodeError as error:
        raise InvalidInput(
            f"{name} starts as {encoding} text but does not stay so. Save it as UTF-8."
        ) from error
    finally:
        if not file.closed:
            stream.detach()


def _telling_block(file: IO[bytes]) -> bytes:
    """A bounded sample of a file of any size. ASCII tells nothing, so the first that is not."""
    file.seek(0)
    block = file.read(_BLOCK)
    while block.isascii() and (following := file.read(_BLOCK)):
        block = following
    if len(block) == _BLOCK:
        # End on a whole character, and on an even length for the sake of UTF-16.
        block = block[: max(map(block.rfind, b'\n ,"')) + 1] or block
        block += b" " * (len(block) % 2)
    return block
