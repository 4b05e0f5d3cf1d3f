"""Turns running out of memory into an error that says what to lower."""

from collections.abc import Iterator
from contextlib import contextmanager

from adaptd.errors import TrainingFailed
from adaptd.models.devices import is_out_of_memory


@contextmanager
def explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise TrainingFailed(
                "Out of memory. Lower trainable_blocks, params.image_size or params.max_tokens "
                "or, with a named method, params.batch_size.",
                code="out_of_memory",
            ) from error
        raise
