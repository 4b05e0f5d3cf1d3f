"""Chooses the device and number format, and sets the process up for them."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch

from adaptd.config.limits import GIB
from adaptd.config.runtime import RuntimeSettings
from adaptd.schemas.common import Modality

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def set_up(cls, options: RuntimeSettings) -> "Hardware":
        if options.threads:
            torch.set_num_threads(options.threads)
        _reuse_freed_memory()
        name = options.device
        if name == "auto":
            name = "cuda" if torch.cuda.is_available() else "cpu"
        device = torch.device(name)
        bf16 = _has_bf16(device) if options.precision == "auto" else options.precision == "bf16"
        return cls(device, torch.bfloat16 if bf16 else torch.float32)

    @property
    def is_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def batch_tokens(self) -> int:
        """A CPU is fastest while a batch fits its caches; a GPU needs enough work to fill it."""
        return 2048 if self.is_cpu else 32768

    def turn_items(self, modality: Modality) -> int:
        """Items to take in hand at once. Texts need many, to find others of their length."""
        return {"image": 8, "text": 64}[modality] * (1 if self.is_cpu else 16)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)


def keep_few_kernels() -> None:
    """For a process that sees each length of text once; call it before any model runs.

    oneDNN keeps a kernel of about a megabyte for each of the last 1,024 shapes.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")


def _has_bf16(device: torch.device) -> bool:
    """Emulated bf16 is slower than fp32, so only real instructions count."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _reuse_freed_memory() -> None:
    """glibc returns each freed activation to the kernel, and the next layer faults it back in."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, GIB // 4)
        mallopt(_M_TRIM_THRESHOLD, GIB)
