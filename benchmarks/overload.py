"""More `/predict` requests than `adaptd serve` can answer, beside a running job.

    python -m benchmarks.overload --minutes 10

Exits 1 unless every answer is a right 200 or a 503 with Retry-After, both occur, the API's memory
stays flat and the job trains on undisturbed. Needs the `dev` extra and psutil.
"""

import argparse
import asyncio
import io
import json
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import psutil
from PIL import Image

from tests.harness import samples
from tests.harness.api import Api
from tests.harness.stack import Stack

MIB = 1024**2
# The text callers overfill the default queue of items, and the image callers this queue of bytes.
QUEUE_BYTES = 32 * MIB
CALLERS = {"text": 48, "image": 16}
PAUSE_SECONDS = 0.5  # after a 503: half of what the service asks for
SLICES = 10
ALLOWED_GROWTH = 0.05


@dataclass
class Load:
    request: httpx2.Request
    labels: list[str]  # as answered before the overload
    answers: Counter[str] = field(default_factory=Counter)

    async def keep_calling(self, until: float) -> None:
        async with httpx2.AsyncClient(trust_env=False, verify=False) as client:
            while time.monotonic() < until:
                try:
                    answer = self._judge(await client.send(self.request))
                except httpx2.TransportError as error:
                    answer = type(error).__name__
                self.answers[answer] += 1
                if answer != "200":
                    await asyncio.sleep(PAUSE_SECONDS)

    def _judge(self, response: httpx2.Response) -> str:
        if response.status_code == 200:
            return "200" if _labels(response) == self.labels else "200 with other labels"
        if response.status_code == 503 and "retry-after" in response.headers:
            return f"503 {response.json()['code']}"
        return str(response.status_code)


def _labels(response: httpx2.Response) -> list[str]:
    return [prediction["label"] for prediction in response.json()["predictions"]]


def _load(api: Api, **body: Any) -> Load:
    request = api.build_request("POST", "/predict", **body)
    request.read()
    return Load(request, _labels(api.send(request).raise_for_status()))


def _large_image(png: bytes) -> bytes:
    """About 1 MB."""
    pixels = np.array(Image.open(io.BytesIO(png)).convert("RGB").resize((1000, 1000)))
    noise = np.random.default_rng(0).integers(0, 30, pixels.shape, np.uint8)
    Image.fromarray(pixels + noise).save(jpeg := io.BytesIO(), "JPEG", quality=100)
    return jpeg.getvalue()


async def _overload(loads: dict[str, Load], pid: int, seconds: float) -> list[float]:
    """The process's resident MiB, second by second."""
    until, process, memory = time.monotonic() + seconds, psutil.Process(pid), []
    async with asyncio.TaskGroup() as callers:
        for modality, load in loads.items():
            for _ in range(CALLERS[modality]):
                callers.create_task(load.keep_calling(until))
        while time.monotonic() < until:
            memory.append(process.memory_info().rss / MIB)
            await asyncio.sleep(1)
    return memory


def measure(folder: Path, seconds: float) -> dict[str, Any]:
    with Stack(folder, predict_queue_bytes=QUEUE_BYTES) as stack:
        server = stack.serve()
        api = server.api
        texts = api.upload(samples.SOURCE_TEXT), api.upload(samples.TARGET_TEXT)
        images = (
            api.upload(samples.zipped(f)) for f in (samples.SOURCE_IMAGES, samples.TARGET_IMAGES)
        )
        text_model = api.adapt(*texts, **samples.TEXT_JOB)["model_id"]
        image_model = api.adapt(*images, **samples.IMAGE_JOB)["model_id"]
        files = [
            ("file", (name, _large_image(samples.TARGET_IMAGES[name])))
            for name in ("across/0.png", "across/1.png", "down/0.png", "down/1.png")
        ]
        loads = {
            "text": _load(api, json={"model": text_model, "texts": samples.TARGET_TEXTS * 3}),
            "image": _load(api, data={"model": image_model}, files=files),
        }
        job_id = api.submit(*texts, **samples.ENDLESS_JOB)
        api.wait(job_id, "running")
        memory = asyncio.run(_overload(loads, server.pid, seconds))
        job = api.read(f"/jobs/{job_id}")
        api.post(f"/jobs/{job_id}/cancel")
        events = api.get(f"/jobs/{job_id}/events", headers={"Accept": "text/event-stream"}).text
        steps = [int(step) for step in re.findall(r'"step":(\d+)', events)]
    return {
        "answers": {modality: load.answers for modality, load in loads.items()},
        "median_mib_by_tenth": [
            round(statistics.median(s)) for s in np.array_split(memory, SLICES)
        ],
        "peak_mib": round(max(memory)),
        "job": {"status": job["status"], "attempt": job["attempt"], "steps": max(steps, default=0)},
    }


def misses(result: dict[str, Any]) -> list[str]:
    _warming_up, settled, *later = result["median_mib_by_tenth"]
    job = result["job"]
    checks = {
        f"{modality} answers were not 200s and 503s": answers.keys() == {"200", "503 busy"}
        for modality, answers in result["answers"].items()
    }
    checks["memory grew"] = max(later) <= settled * (1 + ALLOWED_GROWTH)
    checks["the job was disturbed"] = (job["status"], job["attempt"]) == ("running", 1)
    checks["the job did not train"] = job["steps"] > 0
    return [miss for miss, passed in checks.items() if not passed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=10)
    with tempfile.TemporaryDirectory() as folder:
        result = measure(Path(folder), parser.parse_args().minutes * 60)
    print(json.dumps(result, indent=2))
    sys.exit("; ".join(misses(result)) or None)


if __name__ == "__main__":
    main()
