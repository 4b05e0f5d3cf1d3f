"""Everything else that a user waits for, small and large."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks.results import print_table
from benchmarks.speed.service import new_service
from benchmarks.speed.synthetic import make_items
from benchmarks.tasks import write_upload

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
JOBS = 10_000

Timings = Iterator[tuple[str, float]]


def milliseconds(action: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def write(folder: Path, modality: str, count: int) -> Path:
    return write_upload(make_items(modality, count, 0), folder / f"{count}", labelled=True)


def time_start() -> Timings:
    command = [sys.executable, "-m", "adaptd", "--help"]
    yield "`adaptd --help`", milliseconds(lambda: subprocess.check_output(command), 5)
    started = time.perf_counter()
    with new_service(settle=False):
        yield "`adaptd serve` until ready", 1000 * (time.perf_counter() - started)


def time_storing(folder: Path) -> Timings:
    with new_service("api") as service:
        client = service.client
        for modality, count in (
            ("image", 100),
            ("image", 40_000),
            ("text", 200_000),
            ("text", 100),
        ):
            file = write(folder, modality, count)
            yield f"upload {count:,} {modality}s", milliseconds(lambda f=file: client.upload(f))
        dataset = next(client.datasets()).id
        yield "post a job", milliseconds(lambda: client.adapt(dataset, dataset), JOBS)
        yield (
            f"first page of {JOBS:,} jobs",
            milliseconds(lambda: list(islice(client.jobs(), 1)), 9),
        )
        yield f"list all {JOBS:,} jobs", milliseconds(lambda: list(client.jobs()))


def time_a_job(folder: Path) -> Timings:
    with new_service() as service:
        client, small = service.client, write(folder, "text", 100)
        yield "a job of 100 texts", 1000 * service.run_job(small, small, backbone=BACKBONE)[1]
        large = client.upload(write(folder, "text", 5_000)).id
        job, polls = client.adapt(large, large, backbone=BACKBONE).id, []
        model = client.wait(
            job, lambda _: polls.append(milliseconds(lambda: client.job(job)))
        ).model_id
        yield "poll while it trains, median", statistics.median(polls)
        yield "poll while it trains, slowest", max(polls)
        yield "report", milliseconds(lambda: client.report(job), 9)
        yield (
            "5,000 predictions as CSV",
            milliseconds(lambda: client.save_predictions(job, folder / "p")),
        )
        yield "first `/predict`", milliseconds(lambda: client.predict_texts(model, ["a text"]))
        yield "later `/predict`", milliseconds(lambda: client.predict_texts(model, ["a text"]), 50)
        yield "export a bundle", milliseconds(lambda: client.export(model, folder / "m"))
        yield "export ONNX", milliseconds(lambda: client.export(model, folder / "m", "onnx"))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        timings = [*time_start(), *time_storing(Path(scratch)), *time_a_job(Path(scratch))]
    print_table(("action", "milliseconds"), timings)


if __name__ == "__main__":
    main()
