"""The CUDA tests and benchmarks, on random weights, in at most ten minutes and with no network."""

import os
import subprocess
import sys
import time
from pathlib import Path

from adaptd.models.devices import DeviceUnavailable, choose_device

SECONDS = 570  # of the ten minutes, the rest being for this process to start
_TESTS = ["pytest", "-q", "tests/devices/on_device.py"]
# The most telling first, in case a slow machine runs out of time.
STEPS = (
    _TESTS,
    ["benchmarks.speed.random_weights"],
    ["benchmarks.speed.decoding", "--count", "512"],
    [*_TESTS, "-m", "exhaustive"],
)


def outcome(step: list[str], seconds: float) -> str:
    if seconds <= 0:
        return "not started"
    command, environment = [sys.executable, "-m", *step], os.environ | {"TEST_DEVICE": "cuda"}
    try:
        done = subprocess.run(
            command, cwd=Path(__file__).parents[1], env=environment, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return "out of time"
    return "failed" if done.returncode else "passed"


def main() -> None:
    deadline = time.monotonic() + SECONDS
    try:
        choose_device("cuda")
    except DeviceUnavailable as error:
        sys.exit(error.detail)
    outcomes = [outcome(step, deadline - time.monotonic()) for step in STEPS]
    for step, result in zip(STEPS, outcomes, strict=True):
        print(f"{result}: python -m {' '.join(step)}")
    sys.exit(any(result != "passed" for result in outcomes))


if __name__ == "__main__":
    main()
