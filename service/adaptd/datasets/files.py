"""Items that are one file each: images, and texts in an archive."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from adaptd.config.limits import MIB
from adaptd.datasets.archives import Member
from adaptd.datasets.builder import Item, text_content
from adaptd.datasets.encoding import Undecodable, open_text
from adaptd.datasets.images import TooManyPixels, check_image
from adaptd.datasets.reading import Reading
from adaptd.errors import InvalidInput, LimitExceeded

_THREADS = min(4, os.cpu_count() or 1)
_BATCH_FILES = 256
_BATCH_BYTES = 16 * MIB
_MANY_LINES = 50

LabelOf = Callable[[Member], str]


def image_items(files: list[Member], label_of: LabelOf, reading: Reading) -> Iterator[Item]:
    for file in files:
        _check_size(file.path, file.size, reading)
    items = (Item(file.path, file.path, label_of(file), file.read()) for file in files)
    return checked_images(items, reading)


def checked_images(items: Iterable[Item], reading: Reading) -> Iterator[Item]:
    """The same items, less the content of those that do not decode."""
    batch: list[tuple[Item, Future[str | None]]] = []
    size = 0

    def finish_batch() -> Iterator[Item]:
        for item, outcome in batch:
            if problem := outcome.result():
                reading.warnings.add("unreadable_image", f"{item.place}: {problem}")
            yield item._replace(content=b"") if problem else item
        batch.clear()

    with ThreadPoolExecutor(_THREADS) as pool:
        # Each image is handed to the pool as soon as it is read, so the two overlap.
        for item in items:
            _check_size(item.place, len(item.content), reading)
            batch.append((item, pool.submit(_problem, item, reading.limits.max_pixels)))
            size += len(item.content)
            if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
                yield from finish_batch()
                size = 0
        yield from finish_batch()


def _check_size(place: str, size: int, reading: Reading) -> None:
    if size > reading.limits.max_image_bytes:
        raise reading.limits.exceeded("max_image_bytes", f"{place} has {size:,} bytes")


def _problem(item: Item, max_pixels: int) -> str | None:
    try:
        check_image(item.content, max_pixels)
    except TooManyPixels as error:
        raise LimitExceeded(f"{item.place}: {error.detail}") from error
    except InvalidInput as error:
        return error.detail.removesuffix(".")
    return None


def document_items(files: list[Member], label_of: LabelOf, reading: Reading) -> Iterator[Item]:
    limits, warnings = reading.limits, reading.warnings
    for file in files:
        if file.size > limits.record_chars:
            raise limits.exceeded("max_text_chars", f"{file.path} has {file.size:,} bytes")
        try:
            data = io.BytesIO(file.read())
            with open_text(data, file.path, reading.columns.encoding) as stream:
                content = text_content(stream.read(), file.path, limits, warnings)
                if content:
                    reading.note_encoding(stream.encoding, file.path)
        except Undecodable as error:
            content = b""
            warnings.add("missing_text", error.detail.removesuffix("."))
        if len(files) < _MANY_LINES < content.count(b"\n"):
            warnings.add("whole_files", file.path)
        yield Item(file.path, file.path, label_of(file), content)
