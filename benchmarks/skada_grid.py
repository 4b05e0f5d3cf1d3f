"""skada's adapters on the frozen features that `auto` starts from, for the same table."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import skada
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from adaptd.catalog.backbones import DEFAULT_IMAGE
from adaptd.catalog.options import InputOptions
from adaptd.config.settings import Settings
from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd.datasets.stored import read_labels
from adaptd.models.backbone import Backbone
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware
from adaptd.models.preprocessing import read_preprocessing
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.domains import Domains
from adaptd_worker.features.language import default_text_backbone
from adaptd_worker.features.pooled import Features
from adaptd_worker.jobs.data import JobData
from adaptd_worker.progress.span import Span
from benchmarks.results import Result, by_group, percent, print_table, run_missing
from benchmarks.tasks import Task, add_task_arguments, find_tasks, write_upload

ADAPTERS = {
    "subspace alignment": lambda rows: skada.SubspaceAlignmentAdapter(n_components=min(100, rows)),
    "CORAL": lambda rows: skada.CORALAdapter(),
}


def encode(task: Task, settings: Settings) -> tuple[Features, list[int], list[str | None]]:
    """The features, and each target item's row and label."""
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "source"), Path(scratch, "target")
        for folder, items in ((source, task.source), (target, task.target)):
            with write_upload(items, folder, labelled=True).open("rb") as file:
                ingest([Upload(file.name, file)], folder, Columns(), settings)
        data, name = JobData.read([source], target), DEFAULT_IMAGE
        if data.target.dataset.modality == "text":
            name = default_text_backbone(data.source.items, data.target.items)
        backbone = Backbone.fetch(name, settings)
        preprocessing = read_preprocessing(name, backbone.folder, backbone.family, InputOptions())
        cache = FeatureCache(settings.cache / "features", settings.feature_cache_bytes)
        encoder = Encoder(backbone, preprocessing, Hardware.set_up(settings))
        row_of = {digest: row for row, digest in enumerate(data.target.items.digests)}
        rows = [row_of[digest] for digest in data.target.dataset.digests]
        span = Span(lambda _: None, 0, 1)
        domains = Domains.encode(data.source, data.target.items, encoder, cache, 0, span)
        return domains.features, rows, read_labels(target)


def run_task(task: Task, settings: Settings) -> Result:
    features, rows, truth = encode(task, settings)
    center = features.source.mean(0)
    source, target = (F.normalize(x - center).numpy() for x in (features.source, features.target))
    labels = features.labels.numpy()

    def accuracy(predicted: np.ndarray) -> float:
        return float(np.mean(np.array(features.classes)[predicted[rows]] == truth))

    def classifier() -> LogisticRegression:
        return LogisticRegression(C=10, max_iter=500)

    result = {"accuracy": accuracy(classifier().fit(source, labels).predict(target))}
    both = np.concatenate([source, target])
    masked_labels = np.concatenate([labels, np.full(len(target), -1)])
    domains = np.repeat([1, -2], [len(source), len(target)])
    for name, adapter in ADAPTERS.items():
        model = skada.make_da_pipeline(adapter(min(len(source), len(target))), classifier())
        model.fit(both, masked_labels, sample_domain=domains)
        result[name] = accuracy(model.predict(target, sample_domain=domains[len(source) :]))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    arguments = parser.parse_args()
    settings = Settings(data_dir=arguments.runs / "service")
    tasks = find_tasks(arguments.data, arguments.tasks)
    results = run_missing(
        arguments.runs, {"method": "skada"}, tasks, lambda task: run_task(task, settings)
    )
    print_table(
        ("tasks", "no adapter", *ADAPTERS),
        (
            (name, *(percent(group, field) for field in ("accuracy", *ADAPTERS)))
            for name, group in by_group(results).items()
        ),
    )


if __name__ == "__main__":
    main()
