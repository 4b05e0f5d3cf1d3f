"""Chooses the device and number format, and sets the process up for them."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager
from dataclasses import dataclass

import structlog
import torch

from adaptd.config.limits import GIB
from adaptd.config.runtime import RuntimeSettings
from adaptd.models.devices import choose_device, why_gpu_is_idle
from adaptd.schemas.common import Modality

log = structlog.get_logger(__name__)

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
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
        device = choose_device(options.device)
        if device.type == "cuda":
            _avoid_compiling()
        precision = _fastest_precision(device) if options.precision == "auto" else options.precision
        return cls(device, DTYPES[precision])

    @property
    def precision(self) -> str:
        return next(name for name, dtype in DTYPES.items() if dtype == self.dtype)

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
        """For training, which beside fp16 features is in fp32: small gradients would vanish."""
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)


def log_hardware(hardware: Hardware, options: RuntimeSettings) -> None:
    device = hardware.device
    if reason := why_gpu_is_idle(options.device):
        log.warning("the GPU cannot be used, so models run on the CPU", cause=reason)
    log.info(
        "hardware",
        device=str(device),
        name=torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine(),
        precision=hardware.precision,
        threads=torch.get_num_threads(),
        torch=str(torch.__version__),
    )


def keep_few_kernels() -> None:
    """For a process that sees each length of text once; call it before any model runs.

    oneDNN keeps a kernel of about a megabyte for each of the last 1,024 shapes.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")


def _fastest_precision(device: torch.device) -> str:
    """Emulated formats are slower than fp32, so only real instructions count."""
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        return "bf16" if generation >= 8 else "fp16" if generation == 7 else "fp32"
    return "bf16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"


def _avoid_compiling() -> None:
    # cuDNN's attention builds a plan for each new shape, and texts have hundreds.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # Triton needs a C compiler. Unlike TORCH_DISABLE_NATIVE_JIT, this works after torch's import.
    # A torch without the switch sends nothing to Triton.
    if native := getattr(torch.backends, "python_native", None):
        native.triton.enabled = False


def _reuse_freed_memory() -> None:
    """glibc returns each freed activation to the kernel, and the next layer faults it back in."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, GIB // 4)
        mallopt(_M_TRIM_THRESHOLD, GIB)
