"""Small datasets, and a job run in this process."""

import csv
import io
import random
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from PIL import Image

from adaptd.catalog.request import JobRequest, check_request
from adaptd.config.limits import DatasetLimits
from adaptd.config.runtime import RuntimeSettings
from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd.datasets.stored import StoredDataset
from adaptd.schemas.report import Report
from adaptd_worker.jobs.adapt import adapt
from adaptd_worker.jobs.orders import Parent, PredictOrder, TrainOrder
from adaptd_worker.jobs.predict import predict

RESNET = "timm/resnet18.a1_in1k"
VIT = "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

TOPICS = {
    "food": ["soup", "bread", "cheese", "pasta", "salad", "cake"],
    "sport": ["tennis", "football", "rowing", "hockey", "cricket", "boxing"],
}


def store(folder, name, content):
    ingest([Upload(name, io.BytesIO(content))], folder, Columns(), DatasetLimits())
    return folder


def store_rows(folder, rows):
    table = io.StringIO()
    csv.writer(table).writerows([("text", "label"), *rows])
    return store(folder, "texts.csv", table.getvalue().encode())


def topic_rows(template):
    return [
        (template.format(word) + " indeed" * number, label)
        for label, words in TOPICS.items()
        for number, word in enumerate(words)
    ]


def topical(seed, counts):
    choose = random.Random(seed).choices
    return [
        (f"{' and '.join(choose(TOPICS[label], k=3))} {seed} {number}", label)
        for label, count in zip(TOPICS, counts, strict=True)
        for number in range(count)
    ]


def store_stripes(folder, seed, brightness, count=6):
    """Noisy stripes, `count` images each way."""
    noise, archive = np.random.default_rng(seed), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for label, axis in (("across", 0), ("down", 1)):
            for number in range(count):
                stripes = (np.indices((48, 56))[axis] + number) // 6 % 2 * brightness
                pixels = stripes[..., None] + noise.integers(0, 40, (48, 56, 3))
                with zipped.open(f"{label}/{number}.png", "w") as file:
                    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
    return store(folder, "stripes.zip", archive.getvalue())


def small_datasets(folder, modality):
    if modality == "image":
        return store_stripes(folder / "source", 0, 200), store_stripes(folder / "target", 1, 120)
    return (
        store_rows(folder / "source", topic_rows("I really enjoy {} at the weekend")),
        store_rows(folder / "target", topic_rows("The newspaper has an article about {}")),
    )


def contents(dataset):
    stored = StoredDataset(dataset)
    return [stored.content(index) for index in range(len(stored))]


@dataclass
class Finished:
    out: Path
    request: JobRequest
    events: list

    @property
    def bundle(self):
        return self.out / "bundle"

    def as_parent(self, *earlier_targets):
        return Parent("parent", self.bundle, list(earlier_targets))

    @property
    def predictions(self):
        return pq.read_table(self.out / "predictions.parquet").to_pydict()

    @property
    def report(self):
        return Report.model_validate_json((self.out / "report.json").read_bytes())


def run_job(
    folder,
    source,
    target,
    *,
    options=None,
    cache=None,
    on_event=None,
    taught=None,
    parent=None,
    **fields,
):
    options, events = options or RuntimeSettings(), []
    request = JobRequest(source="source", target="target", **fields)
    check_request(request, StoredDataset(target).modality, options)
    sources = source if isinstance(source, list) else [source] if source else []
    out, checkpoint = folder / "out", folder / "checkpoint.safetensors"
    order = TrainOrder(
        request,
        sources,
        target,
        out,
        checkpoint,
        cache or folder / "cache",
        options,
        taught or {},
        parent,
    )
    resolved = adapt(order, on_event or events.append)
    return Finished(out, JobRequest(**resolved), events)


def run_bulk(folder, job, dataset, cache=None):
    order = PredictOrder(job.bundle, dataset, folder, cache or folder / "cache", RuntimeSettings())
    predict(order, lambda event: None)
    return Finished(folder, job.request, [])
