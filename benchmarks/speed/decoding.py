"""Images a second through a job's encoding and through `/predict`'s queue, by number of cores.

The model is stubbed out, so this is the most that they could feed a GPU. Linux only.
"""

import argparse
import asyncio
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import torch

from adaptd.config.runtime import ServingSettings
from adaptd.datasets.stored import StoredDataset
from adaptd.models.classifier import Classifier
from adaptd.models.parts import Segment
from adaptd.serving.predictor import Predictor
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.features.items import Items
from benchmarks.results import print_table
from benchmarks.speed import synthetic
from benchmarks.speed.local_job import make_photos, run_job, store_items
from benchmarks.tasks import read_domain

CLIENTS, IMAGES_A_REQUEST, REPEATS = 4, 16, 3


def no_model(parts: Segment, values: torch.Tensor, mask: object = None) -> torch.Tensor:
    return values.new_ones(len(values), synthetic.WIDTH, dtype=torch.float32)


def rates(folder: Path, bundle: Path, cores: list[int]) -> tuple[float, float]:
    """Of a job and of `/predict`. For a new process, which it confines to those cores."""
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)
    options = ServingSettings(device="cpu", threads=len(cores), backbone_dir=folder)
    items = Items.of(StoredDataset(folder / "images"))
    encoder, contents = Classifier.load(bundle, options).encoder, items.contents(range(len(items)))

    def encode() -> None:
        cache = FeatureCache(Path(tempfile.mkdtemp(dir=folder)), options.feature_cache_bytes)
        Encoded(encoder, cache, items).pooled(lambda _: None)

    async def client(own: list[bytes]) -> None:
        for start in range(0, len(own), IMAGES_A_REQUEST):
            await predictor.predict("model", own[start : start + IMAGES_A_REQUEST])

    async def serve() -> None:
        await asyncio.gather(*(client(contents[first::CLIENTS]) for first in range(CLIENTS)))

    with (
        patch.object(Segment, "forward", no_model),
        closing(Predictor(options, lambda _: bundle)) as predictor,
        asyncio.Runner() as loop,
    ):
        job, served = median_seconds(encode), median_seconds(lambda: loop.run(serve()))
    return len(items) / job, len(items) / served


def median_seconds(run: Callable[[], object]) -> float:
    seconds = []
    for _ in range(1 + REPEATS):
        started = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:])  # the first warms up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, nargs="?", help="a zip of class folders, or made up")
    parser.add_argument("--count", type=int, default=1024, help="the most images to read")
    arguments = parser.parse_args()
    images = read_domain(arguments.images) if arguments.images else make_photos(arguments.count)
    cores, rows = sorted(os.sched_getaffinity(0)), []
    with tempfile.TemporaryDirectory() as name:
        synthetic.write_backbones(folder := Path(name))
        store_items(images[: arguments.count], folder / "images")
        few = store_items(make_photos(8), folder / "few")
        options = ServingSettings(device="cpu", backbone_dir=folder)
        bundle = run_job(few, options, backbone="image", params={"image_size": 224})
        for count in sorted({min(count, len(cores)) for count in (1, 2, 8, len(cores))}):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                rows.append((count, *process.submit(rates, folder, bundle, cores[:count]).result()))
    _, job_on_one, served_on_one = rows[0]
    print_table(
        ("cores", "job, images/s", "× one core", "/predict, images/s", "× one core"),
        [(n, job, job / job_on_one, served, served / served_on_one) for n, job, served in rows],
    )


if __name__ == "__main__":
    main()
