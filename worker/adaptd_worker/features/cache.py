"""Tensors on disk by key: bounded, shared between workers, and safe to delete at any time."""

import copy
import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Self

import diskcache
import torch
from safetensors.torch import load
from torch import Tensor, nn

from adaptd.models.bundle import weights_as_bytes
from adaptd.store.feature_files import VERSION_FOLDER, compaction_lock, tag_for
from adaptd_worker.features.items import Items

_DTYPES = (torch.float32, torch.bfloat16, torch.uint8, torch.int64, torch.float16)
_HEADER_BYTES = 40  # five int64: dtype, rank and up to three sizes


class FeatureCache:
    """An entry whose key ends in `/` and 32 digits of an item's digest lasts while some dataset has
    that item. Any other goes when any dataset is deleted, unless it is stored through `trained_on`.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        # Keys are str and values are bytes, both of which diskcache stores without pickling.
        with compaction_lock(folder):
            self._store = diskcache.Cache(str(folder / VERSION_FOLDER), size_limit=max_bytes)
        self._tag: str | None = None
        # Half of the disk is left for what cannot be computed again.
        available = self._store.volume() + shutil.disk_usage(folder).free
        self._store.reset("size_limit", min(max_bytes, available // 2), update=False)

    def trained_on(self, items: Items) -> Self:
        """The same cache, whose new entries go when a dataset of these items is deleted."""
        tagging = copy.copy(self)
        tagging._tag = tag_for({dataset.folder for dataset, _ in items.places})
        return tagging

    def __contains__(self, key: str) -> bool:
        return key in self._store

    def get(self, key: str) -> Tensor | None:
        stored = self._store.get(key)
        if stored is None:
            return None
        dtype, rank, *shape = memoryview(stored)[:_HEADER_BYTES].cast("q")
        values = torch.frombuffer(bytearray(stored), dtype=_DTYPES[dtype], offset=_HEADER_BYTES)
        return values.view(shape[:rank])

    def put(self, keys: Sequence[str], tensors: Sequence[Tensor]) -> None:
        # Large values go into files, which a failed transaction would leave behind uncounted.
        are_pooled = tensors[0].dim() == 1
        with self._store.transact(retry=True) if are_pooled else nullcontext():
            for key, tensor in zip(keys, tensors, strict=True):
                header = [_DTYPES.index(tensor.dtype), tensor.dim(), *tensor.shape, 0, 0][:5]
                values = tensor.contiguous().view(torch.uint8).numpy()
                self._set(key, torch.tensor(header).numpy().tobytes() + values.tobytes())

    def save(self, module: nn.Module, key: str) -> None:
        self._set(key, weights_as_bytes(module))

    def load_into(self, module: nn.Module, key: str) -> bool:
        """False, with the module untouched, if the cache has no such weights."""
        stored = self._store.get(key)
        if stored is not None:
            module.load_state_dict(load(stored))
        return stored is not None

    def _set(self, key: str, value: bytes) -> None:
        self._store.set(key, value, tag=self._tag, retry=True)  # a compaction may take long
