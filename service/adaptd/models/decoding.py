"""Runs a reader off the caller's thread: images on every core, since Pillow lets go of the GIL."""

import io
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache

import torch
from PIL import Image
from torch import Tensor

from adaptd.datasets.images import FORMATS
from adaptd.errors import UnreadableItem
from adaptd.models.preprocessing import ImageReader, TextReader

Content = Callable[[int], bytes]  # by position; called only when the item's turn comes

_LARGE_PIXELS = 10_000_000
# One thread, so that the memory that large images take does not grow with the cores.
_large_images = ThreadPoolExecutor(1, "large-image-decoder")
# The tokenizer spreads a batch over the cores by itself.
_tokenizer = ThreadPoolExecutor(1, "tokenizer")


def read_all(
    read: ImageReader | TextReader, content: Content, positions: Sequence[int]
) -> list[Tensor]:
    with reading(read, content, positions) as pieces:
        return [item for piece in pieces for item in piece.result()]


@contextmanager
def reading(
    read: ImageReader | TextReader, content: Content, positions: Sequence[int]
) -> Iterator[list[Future[list[Tensor]]]]:
    """The backbone's inputs in order, in pieces. Those not begun by the end are dropped."""
    if isinstance(read, TextReader):
        pieces = [_tokenizer.submit(read, map(content, positions))]
    else:
        decoders = _decoders(torch.get_num_threads())
        pieces = [decoders.submit(_decode, read, content, position) for position in positions]
    try:
        yield pieces
    finally:
        for piece in pieces:
            piece.cancel()


@cache
def _decoders(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "image-decoder")


def _decode(read: ImageReader, content: Content, position: int) -> list[Tensor]:
    data = content(position)
    try:
        return _large_images.submit(read, [data]).result() if _is_large(data) else read([data])
    except UnreadableItem as error:
        error.position = position
        raise


def _is_large(data: bytes) -> bool:
    # The reader says what is wrong with a file that does not open.
    with suppress(Exception), Image.open(io.BytesIO(data), formats=FORMATS) as image:
        shrinks_as_decoded = image.format in ("JPEG", "MPO") and "progressive" not in image.info
        return image.width * image.height > _LARGE_PIXELS and not shrinks_as_decoded
    return False
