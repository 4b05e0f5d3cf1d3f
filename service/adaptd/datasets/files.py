"""Items that are one file each: images, and texts in an archive."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from adaptd.config.limits import MIB
from adaptd.datasets.archives import Member
from adaptd.datasets.builder import Item, text_content
from adaptd.datasets.encoding import detect_encoding
from adaptd.datasets.images import TooManyPixels, check_image
from adaptd.datasets.tables import Reading
from adaptd.errors import InvalidInput, LimitExceeded

_THREADS = min(4, os.cpu_count() or 1)
_BATCH_FILES = 256
_BATCH_BYTES = 16 * MIB
_MANY_LINES = 50

LabelOf = Callable[[Member], str]


def image_items(files: list[Member], label_of: LabelOf, reading: Reading) -> Iterator[Item]:
    limits = reading.limits
    for file in files:
        if file.size > limits.max_image_bytes:
            raise limits.exceeded("max_image_bytes", f"{file.path} has {file.size:,} bytes")
    check = partial(_problem, max_pixels=limits.max_pixels)
    with ThreadPoolExecutor(_THREADS) as pool:
        for batch in _batches(files):
            # Each image is handed to the pool as soon as it is read, so the two overlap.
            started = [
                (file, data := file.read(), pool.submit(check, file, data)) for file in batch
            ]
            for file, data, outcome in started:
                if problem := outcome.result():
                    reading.warnings.add("unreadable_image", f"{file.path}: {problem}")
                yield Item(file.path, file.path, label_of(file), b"" if problem else data)


def _problem(file: Member, data: bytes, max_pixels: int) -> str | None:
    try:
        check_image(data, max_pixels)
    except TooManyPixels as error:
        raise LimitExceeded(f"{file.path}: {error.detail}") from error
    except InvalidInput as error:
        return error.detail.removesuffix(".")
    return None


def _batches(files: list[Member]) -> Iterator[list[Member]]:
    batch: list[Member] = []
    size = 0
    for file in files:
        if len(batch) == _BATCH_FILES or size + file.size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    yield batch


def document_items(files: list[Member], label_of: LabelOf, reading: Reading) -> Iterator[Item]:
    limits, warnings = reading.limits, reading.warnings
    for file in files:
        if file.size > limits.record_chars:
            raise limits.exceeded("max_text_chars", f"{file.path} has {file.size:,} bytes")
        data = file.read()
        try:
            text = data.decode(detect_encoding(data, file.path))
        except InvalidInput:
            content = b""
            warnings.add("missing_text", f"{file.path} (not in a known encoding)")
        else:
            content = text_content(text, file.path, limits, warnings)
        if len(files) < _MANY_LINES < content.count(b"\n"):
            warnings.add("whole_files", file.path)
        yield Item(file.path, file.path, label_of(file), content)
