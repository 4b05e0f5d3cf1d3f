import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.devices import simulated

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("device", [simulated.NAME, pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(
    "selection", [[], pytest.param(["-m", "exhaustive"], marks=pytest.mark.exhaustive)]
)
def test_jobs_and_predictions_on_another_device(tmp_path, device, selection):
    tests = Path(__file__).with_name("on_device.py")
    command = [sys.executable, "-m", "pytest", tests, f"--basetemp={tmp_path}", *selection]
    environment = os.environ | {"TEST_DEVICE": device, "PYTEST_ADDOPTS": "-p no:cacheprovider"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
