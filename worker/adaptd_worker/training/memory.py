"""Turns running out of memory into an error that says what to lower."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from adaptd.errors import TrainingFailed

# The CPU's allocator, CUDA's driver and cuBLAS raise plain RuntimeErrors.
_SIGNS = ("can't allocate memory", "out of memory", "_STATUS_ALLOC_FAILED")


@contextmanager
def explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        known = isinstance(error, torch.OutOfMemoryError | MemoryError)
        if known or any(sign in str(error) for sign in _SIGNS):
            raise TrainingFailed(
                "Out of memory. Lower trainable_blocks, params.image_size or params.max_tokens "
                "or, with a named method, params.batch_size.",
                code="out_of_memory",
            ) from error
        raise
