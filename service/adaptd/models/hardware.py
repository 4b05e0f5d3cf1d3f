"""Chooses the device and number format, and sets the process up for them."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import structlog
import torch

from adaptd.config.limits import GIB
from adaptd.config.runtime import Precision, RuntimeSettings
from adaptd.models.devices import DeviceUnavailable, choose_device, why_gpu_is_idle
from adaptd.schemas.common import Modality

log = structlog.get_logger(__name__)

DTYPES: dict[Precision, torch.dtype] = {
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
    "fp32": torch.float32,
}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    is_int8: bool = False  # in the linear layers of frozen transformer blocks; the rest is `dtype`

    @classmethod
    def set_up(cls, options: RuntimeSettings) -> "Hardware":
        if options.threads:
            torch.set_num_threads(options.threads)
        _reuse_freed_memory()
        device = choose_device(options.device)
        if device.type == "cuda":
            _avoid_compiling()
        if options.precision == "int8" and not _has_int8(device):
            raise DeviceUnavailable(
                "ADAPTD_PRECISION=int8 needs an x86 CPU with AVX2 as the device."
            )
        precision = _fastest_precision(device) if options.precision == "auto" else options.precision
        return cls._of(device, precision)

    @classmethod
    def for_model(cls, options: RuntimeSettings, fitted_in: Precision | None) -> "Hardware":
        """A model that was fitted in floats never reads int8 features, and one that was fitted in
        int8 does wherever the device and the settings allow.
        """
        hardware = cls.set_up(options)
        if fitted_in != "int8":
            return hardware.in_float()
        if options.precision == "auto" and _has_int8(hardware.device):
            return cls._of(hardware.device, "int8")
        return hardware

    @classmethod
    def _of(cls, device: torch.device, precision: Precision) -> "Hardware":
        if precision == "int8":
            return cls(device, torch.float32, is_int8=True)
        return cls(device, DTYPES[precision])

    def in_float(self) -> "Hardware":
        return replace(self, is_int8=False)

    @property
    def precision(self) -> Precision:
        if self.is_int8:
            return "int8"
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


def _fastest_precision(device: torch.device) -> Precision:
    """Emulated formats are slower than fp32, so only real instructions count."""
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        return "bf16" if generation >= 8 else "fp16" if generation == 7 else "fp32"
    if not _has_int8(device):
        return "fp32"
    # oneDNN's answer heeds a cap by ONEDNN_MAX_CPU_ISA, but counts emulation.
    has_bf16 = (
        torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
    return "bf16" if has_bf16 else "int8"


def _has_int8(device: torch.device) -> bool:
    is_x86 = device.type == "cpu" and platform.machine() == "x86_64"
    return is_x86 and torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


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
