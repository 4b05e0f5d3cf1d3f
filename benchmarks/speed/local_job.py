"""Jobs in this process, on made-up items, for benchmarks that need no service."""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from adaptd.catalog.request import JobRequest
from adaptd.config.limits import DatasetLimits
from adaptd.config.runtime import RuntimeSettings
from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd_worker.jobs.adapt import adapt
from adaptd_worker.jobs.orders import TrainOrder
from adaptd_worker.progress.events import Emit
from benchmarks.tasks import Item, write_upload


def make_photos(count: int) -> list[Item]:
    """Distinct 640 × 480 JPEGs in two classes, of about a photo's size in bytes."""
    random, items = np.random.default_rng(0), []
    for number in range(count):
        coarse = Image.fromarray(random.integers(256, size=(60, 80, 3), dtype=np.uint8))
        coarse.resize((640, 480)).save(file := io.BytesIO(), "JPEG", quality=85)
        items.append(Item(file.getvalue(), f"c{number % 2}"))
    return items


def store_items(items: list[Item], folder: Path) -> Path:
    with write_upload(items, folder, labelled=True).open("rb") as file:
        ingest([Upload(file.name, file)], folder, Columns(), DatasetLimits())
    return folder


def run_job(
    dataset: Path, options: RuntimeSettings, emit: Emit = lambda _: None, **fields: Any
) -> Path:
    """Adapts the dataset to itself with an empty cache, and returns the bundle."""
    folder = Path(tempfile.mkdtemp(dir=dataset.parent))
    request = JobRequest(source="source", target="target", **fields)
    out, checkpoint, cache = (folder / name for name in ("out", "checkpoint", "cache"))
    adapt(TrainOrder(request, [dataset], dataset, out, checkpoint, cache, options), emit)
    return out / "bundle"
