"""Finds the device that the settings ask for, by running something on it."""

from functools import cache
from pathlib import Path

import torch

from adaptd.errors import AdaptdError

# Only torch's own CUDA allocator raises OutOfMemoryError. These are the words of the CPU's
# allocator, of CUDA's driver, of cuBLAS, cuSOLVER and cuFFT, and of cuDNN 9.
_OUT_OF_MEMORY = ("can't allocate memory", "out of memory", "_ALLOC_FAILED", "_ALLOCATION_FAILED")
_NVIDIA_DRIVER = Path("/dev/nvidiactl")


class DeviceUnavailable(AdaptdError):
    code = "device_unavailable"


def choose_device(name: str) -> torch.device:
    """`auto` falls back on the CPU. A device that is named must work."""
    if name == "auto":
        return torch.device("cpu" if _why_unusable("cuda") else "cuda")
    if reason := _why_unusable(name):
        raise DeviceUnavailable(f"The device {name} cannot be used: {reason}")
    return torch.device(name)


def why_gpu_is_idle(name: str) -> str | None:
    """Where `auto` took the CPU although the machine has NVIDIA's driver."""
    return _why_unusable("cuda") if name == "auto" and _NVIDIA_DRIVER.exists() else None


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in _OUT_OF_MEMORY)


@cache
def _why_unusable(name: str) -> str | None:
    """`is_available` hides why an old driver fails, and accepts a card that has no kernels."""
    try:
        _run_a_kernel(name)
    except Exception as error:  # a build without the device raises one of several types
        # A device that is full now may have room for the next job.
        return None if is_out_of_memory(error) else str(error).partition("\n")[0]
    return None


def _run_a_kernel(name: str) -> None:
    torch.ones(2, device=name).sum().item()
