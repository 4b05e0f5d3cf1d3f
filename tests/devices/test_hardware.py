"""The choice of device and precision. CUDA's answers are imagined, in its own words."""

import pytest
import torch
from structlog.testing import capture_logs
from torch import nn

from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import AdaptdError, TrainingFailed
from adaptd.models import devices
from adaptd.models.frozen import run_frozen
from adaptd.models.hardware import Hardware, log_hardware
from adaptd.models.parts import Block, Segment
from adaptd_worker.training.memory import explaining_out_of_memory
from tests.harness import tiny
from tests.harness.processes import wait_until
from tests.harness.stack import Stack

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."
OLD_CARD = "CUDA error: no kernel image is available for execution on the device"
ABSENT_GPU = "cuda:99"


@pytest.fixture
def imagine_gpu(monkeypatch, tmp_path):
    def imagine(capability=(9, 0), error=None):
        def run_a_kernel(name):
            if error and name != "cpu":
                raise RuntimeError(f"{error}\nAdvice on debugging.")

        monkeypatch.setattr(devices, "_NVIDIA_DRIVER", tmp_path)
        monkeypatch.setattr(devices, "_run_a_kernel", run_a_kernel)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        devices._why_unusable.cache_clear()

    yield imagine
    devices._why_unusable.cache_clear()


@pytest.mark.parametrize(
    ("capability", "precision"), [((9, 0), "bf16"), ((7, 5), "fp16"), ((6, 1), "fp32")]
)
def test_a_gpu_gets_the_fastest_format_that_it_has(imagine_gpu, capability, precision):
    imagine_gpu(capability)
    hardware = Hardware.set_up(RuntimeSettings())
    assert (hardware.device.type, hardware.precision) == ("cuda", precision)


@pytest.mark.parametrize("error", [OLD_DRIVER, OLD_CARD])
def test_a_gpu_that_fails_is_passed_over_with_a_warning_unless_it_was_named(imagine_gpu, error):
    imagine_gpu(error=error)
    with capture_logs() as logs:
        log_hardware(Hardware.set_up(RuntimeSettings()), RuntimeSettings())
    warning, chosen = logs
    assert (warning["log_level"], warning["cause"], chosen["device"]) == ("warning", error, "cpu")
    with pytest.raises(devices.DeviceUnavailable) as raised:
        Hardware.set_up(RuntimeSettings(device="cuda"))
    assert raised.value.detail.endswith(error)


def test_a_full_gpu_is_not_taken_for_a_broken_one(imagine_gpu):
    imagine_gpu(error="CUDA error: out of memory")
    assert Hardware.set_up(RuntimeSettings()).device.type == "cuda"


def test_a_gpu_compiles_nothing(imagine_gpu):
    torch.backends.cuda.enable_cudnn_sdp(True)
    torch.backends.python_native.triton.enabled = True
    imagine_gpu()
    Hardware.set_up(RuntimeSettings())
    assert not torch.backends.cuda.cudnn_sdp_enabled()
    assert "_native" not in torch._C._dispatch_dump("aten::bmm")


def test_a_worker_logs_its_hardware(embedded):
    [logged, *_] = wait_until(lambda: embedded.workers[0].logged("hardware"), "the probe")
    hardware = Hardware.set_up(RuntimeSettings())
    assert (logged["device"], logged["precision"]) == (str(hardware.device), hardware.precision)


def test_a_worker_without_its_gpu_stops_before_it_takes_a_job(tmp_path):
    stopped = Stack(tmp_path, device=ABSENT_GPU).command("worker")
    assert stopped.returncode == 1
    assert f"Error: The device {ABSENT_GPU} cannot be used: " in stopped.stderr
    assert "worker started" not in stopped.stderr


@pytest.mark.exhaustive
def test_under_serve_a_job_fails_and_says_why(tmp_path):
    with Stack(tmp_path, device=ABSENT_GPU, **tiny.SETTINGS) as stack:
        api = stack.serve().api
        job = api.wait(api.submit(*(api.upload(tiny.texts(n)) for n in (0, 1)), **tiny.JOB))
    assert job["error"]["code"] == "device_unavailable"


def test_features_that_overflow_fp16_are_refused():
    layer = nn.Linear(2, 2, bias=False, dtype=torch.float16)
    nn.init.constant_(layer.weight, 300)
    parts, hardware = Segment([Block(layer)]), Hardware(torch.device("cpu"), torch.float16)
    assert run_frozen(parts, [torch.ones(2).half()], hardware)[0].tolist() == [600, 600]
    with pytest.raises(AdaptdError, match="ADAPTD_PRECISION=fp32"):
        run_frozen(parts, [300 * torch.ones(2).half()], hardware)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
        RuntimeError("cusolver error: CUSOLVER_STATUS_ALLOC_FAILED"),
        MemoryError(),
    ],
)
def test_each_kind_of_out_of_memory_error_says_what_to_lower(error):
    with pytest.raises(TrainingFailed, match="Lower trainable_blocks"), explaining_out_of_memory():
        raise error


def test_the_cpus_allocator_counts_and_other_errors_do_not():
    with pytest.raises(TrainingFailed, match="Out of memory"), explaining_out_of_memory():
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="kernel image"), explaining_out_of_memory():
        raise RuntimeError(OLD_CARD)
