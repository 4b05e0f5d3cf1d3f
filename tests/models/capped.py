"""A job on 64 texts of a million characters, and a prediction of 32, under a cap on memory.

A process of its own, on Linux. Its argument is a folder to work in.
"""

import asyncio
import re
import resource
import sys
from contextlib import closing
from pathlib import Path

from adaptd.config.runtime import ServingSettings
from adaptd.serving.predictor import Predictor
from tests.harness import tiny
from tests.harness.jobs import run_job, small_datasets

LENGTH = 1_000_000
EXTRA_BYTES = 150 * 1024**2


def long_texts(count):
    return [(f"{number} " + "soup cake " * (LENGTH // 10))[:LENGTH] for number in range(count)]


def main(folder):
    options = ServingSettings(device="cpu", threads=1, **tiny.SETTINGS)
    source, target = small_datasets(folder, "text")
    # Short texts first, since the cap is on what long ones add.
    job = run_job(folder / "short", source, target, options=options, **tiny.AUTO_JOB)
    request = [text.encode() for text in long_texts(32)]
    with closing(Predictor(options, lambda _: job.bundle)) as predictor:
        asyncio.run(predictor.predict("model", [b"soup"]))
        used = int(re.search(r"VmData:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (used + EXTRA_BYTES,) * 2)
        served = asyncio.run(predictor.predict("model", request))
        long = run_job(folder / "long", source, folder / "texts", options=options, **tiny.AUTO_JOB)
    print(len(long.predictions["label"]), len(served))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
