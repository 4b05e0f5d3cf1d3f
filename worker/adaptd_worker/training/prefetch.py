"""Batches of cached items on the device, read while it works on the batch before."""

from concurrent.futures import Future, ThreadPoolExecutor

import torch
from torch import Tensor

from adaptd.models.batch import Batch
from adaptd_worker.features.encoded import Encoded

_BATCHES_HELD = 2  # this step's and the next one's
_readers = ThreadPoolExecutor(2, "batch-reader")  # for the source and the target


class Prefetcher:
    def __init__(self, encoded: Encoded) -> None:
        self._encoded, self._hardware = encoded, encoded.encoder.hardware
        self._ahead: dict[tuple[int, ...], Future[Batch]] = {}

    def prefetch(self, rows: Tensor) -> None:
        """On a CPU nothing is read ahead, since the model has every core."""
        key = tuple(rows.tolist())
        if not self._hardware.is_cpu and key not in self._ahead:
            self._ahead[key] = _readers.submit(self._read, list(key))
            if len(self._ahead) > _BATCHES_HELD:
                self._ahead.pop(next(iter(self._ahead))).cancel()

    def get(self, rows: Tensor) -> Batch:
        ahead = self._ahead.get(tuple(rows.tolist()))
        batch = (ahead.result() if ahead else self._read(rows.tolist())).to(self._hardware.device)
        # Training beside fp16 features is in fp32.
        is_fp16 = batch.values.dtype == torch.float16
        return batch._replace(values=batch.values.float()) if is_fp16 else batch

    def _read(self, rows: list[int]) -> Batch:
        return Batch.collate(self._encoded.get(rows)).pinned_for(self._hardware.device)
