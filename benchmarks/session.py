"""A service on a benchmark's own folder, with short ways to ask it things."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from adaptd.client import Client
from adaptd.config.settings import Settings
from adaptd.datasets.stored import StoredDataset
from adaptd.embedded import embedded_service
from adaptd.schemas.jobs import Job
from adaptd.schemas.measured import NO_CLASS
from benchmarks.tasks import Item, write_upload


@dataclass
class Session:
    client: Client
    settings: Settings
    _made: list[tuple[Any, str]] = field(default_factory=list)

    def upload(self, items: list[Item], *, labelled: bool = False) -> str:
        with tempfile.TemporaryDirectory() as folder:
            file = write_upload(items, Path(folder, "items"), labelled=labelled)
            dataset = self.client.upload(file).id
        self._made.append(("dataset", dataset))
        return dataset

    def adapt(self, source: list[Item], target: list[Item], **request: Any) -> Job:
        datasets = self.upload(source, labelled=True), self.upload(target)
        return self.wait(self.client.adapt(*datasets, **request))

    def wait(self, job: Job) -> Job:
        job = self.client.wait(job.id)
        self._made += [("model", job.model_id)] * (job.kind == "adapt") + [("job", job.id)]
        return job

    def teach(self, job: Job, target: list[Item], count: int, purpose: Any = "teach") -> set[int]:
        """Labels the items that the job asks for, and returns their positions."""
        classes = self.client.model(job.model_id).labels
        asked = self.client.sample(job.id, count, purpose)
        truth = {item.id: target[item.index].label for item in asked}
        self.client.check_labels(
            job.id, {key: label if label in classes else NO_CLASS for key, label in truth.items()}
        )
        return {item.index for item in asked}

    def right(self, job: Job, target: list[Item]) -> np.ndarray:
        rows = self.client.predictions(job.id)
        return np.array([row.label == item.label for row, item in zip(rows, target, strict=True)])

    def stored_model(self, model: str, dataset: str) -> Any:
        """The model in this process, with its features of a dataset, and each item's row."""
        from adaptd_worker.assessment.answers import Target
        from adaptd_worker.features.cache import FeatureCache
        from adaptd_worker.jobs.stored_model import StoredModel
        from adaptd_worker.progress.span import Span

        settings, objects = self.settings, self.settings.data_dir / "objects"
        target = Target.of(StoredDataset(objects / "datasets" / dataset))
        cache = FeatureCache(settings.cache / "features", settings.feature_cache_bytes)
        span = Span(lambda _: None, 0, 1)
        return StoredModel.run(objects / "models" / model, target, cache, settings, span)

    def delete(self, kind: Any, name: str) -> None:
        self._made.remove((kind, name))
        self.client.delete(kind, name)

    def clear(self) -> None:
        while self._made:
            self.client.delete(*self._made.pop())


@contextmanager
def session(runs: Path) -> Iterator[Session]:
    os.environ["ADAPTD_KEEP_FEATURES"] = "true"
    with embedded_service(runs / "service") as url, Client(url) as client:
        yield Session(client, Settings(data_dir=runs / "service"))
