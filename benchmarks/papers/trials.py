"""Trains as a job does, but in this process, so that a benchmark can look inside the network.

A target is stored without its labels. They are read only to score the finished network.
"""

import argparse
import copy
import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor

from adaptd.catalog.backbones import DEFAULT_ENGLISH
from adaptd.catalog.methods import METHODS
from adaptd.catalog.options import InputOptions, TrainingOptions
from adaptd.catalog.request import JobRequest, resolve_request
from adaptd.config.settings import Settings
from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd.models.backbone import Backbone
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware
from adaptd.models.preprocessing import read_preprocessing
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.domains import Domains
from adaptd_worker.jobs.data import JobData
from adaptd_worker.linear.control import fit_control
from adaptd_worker.methods.registry import STAGES
from adaptd_worker.progress.span import Span
from adaptd_worker.training.loop import run_stages
from adaptd_worker.training.setup import make_task, new_head
from adaptd_worker.training.stage import Stage, Task
from benchmarks.results import code_digest
from benchmarks.tasks import Item, find_tasks, write_upload

Figures = dict[str, float]


@dataclass(frozen=True)
class Pair:
    name: str
    source: list[Item]
    target: list[Item]


@dataclass(frozen=True)
class Trial:
    """A job that is ready to train."""

    task: Task[Any]
    stages: list[Stage[Any]]
    control_logits: Tensor
    rows: list[int]  # of each target item, since training sees equal items once
    truth: Tensor

    def train(self, after_stage: Callable[[], None] = lambda: None) -> None:
        steps = [stage.epochs * stage.steps_per_epoch for stage in self.stages]
        ends = {done / sum(steps) for done in accumulate(steps)}

        def report(stage: str, fraction: float) -> None:
            if fraction in ends:
                after_stage()

        run_stages(self.stages, None, lambda _: None, report)

    def score(self, logits: Tensor) -> float:
        return 100 * (logits.argmax(1).cpu()[self.rows] == self.truth).double().mean().item()

    def accuracy(self) -> float:
        network, target = self.task.network, self.task.target
        # A lone last block costs a fraction as much by its class row, which only `evaluate` takes.
        if network.class_row is not None and len(network.tail) == 2:
            return self.score(target.evaluate(network).logits)
        head = copy.deepcopy(network.head).cpu().eval()
        return self.score(head(target.as_served(network)).logits)


def whole_job(trial: Trial) -> Figures:
    trial.train()
    return {"accuracy": trial.accuracy()}


def stage_by_stage(trial: Trial) -> Figures:
    """Also scores what a method's stage on the source alone leaves."""
    scores: list[float] = []
    trial.train(lambda: scores.append(trial.accuracy()))
    return {"accuracy": scores[-1]} | ({"first_stage": scores[0]} if len(scores) > 1 else {})


def _untrained(trial: Trial) -> Figures:
    return {"accuracy": trial.score(trial.control_logits)}


def request_for(pair: Pair, method: str, **fields: Any) -> JobRequest:
    request = JobRequest(source="source", target="target", method=method, **fields)
    if isinstance(pair.source[0].content, bytes):
        return resolve_request(request, "image")
    request = resolve_request(request, "text")
    return request.model_copy(update={"backbone": request.backbone or DEFAULT_ENGLISH})


def matched_source_only(request: JobRequest) -> JobRequest:
    """The same backbone, depth, head, optimiser and number of steps, with no use of the target."""
    params = {name: request.params[name] for name in METHODS["source_only"].options.model_fields}
    assert params["steps_per_epoch"], "or an epoch would be a pass over another dataset"
    params["epochs"] += request.params.get("source_epochs", 0)
    return request.model_copy(
        update={"method": "source_only", "recipe": "default", "params": params}
    )


class Bench:
    """Keeps every result in `runs`, so that a benchmark resumes where it stopped."""

    def __init__(self, data: Path, runs: Path) -> None:
        self._data, self._runs = data, runs
        self._settings = Settings(data_dir=runs / "service")
        self._hardware = Hardware.set_up(self._settings)
        self._file = runs / f"papers-{code_digest()}.jsonl"
        runs.mkdir(parents=True, exist_ok=True)
        self._file.touch()
        self._done = dict(map(json.loads, self._file.read_text().splitlines()))
        self._encoded: dict[tuple[object, ...], tuple[JobData, Domains]] = {}

    @classmethod
    def from_arguments(cls, parser: argparse.ArgumentParser) -> tuple["Bench", argparse.Namespace]:
        parser.add_argument("data", type=Path, help="the folder of data sets")
        parser.add_argument(
            "--runs", type=Path, default=Path("benchmark-runs"), help="keeps results and caches"
        )
        arguments = parser.parse_args()
        return cls(arguments.data, arguments.runs), arguments

    def pairs(self, *patterns: str) -> list[Pair]:
        tasks = find_tasks(self._data, list(patterns))
        return [Pair(task.name, task.source, task.target) for task in tasks]

    def measure(
        self,
        pair: Pair,
        request: JobRequest,
        run: Callable[[Trial], Figures] = whole_job,
        variant: str = "",
    ) -> Figures:
        """`variant` tells apart the results of one request under different `run`s."""
        fields = request.model_dump(exclude={"source", "target", "name"})
        key = json.dumps([pair.name, variant, fields], sort_keys=True)
        if key not in self._done:
            trial = self.prepare(pair, request)
            started, cpu_started = time.monotonic(), time.process_time()
            self._done[key] = run(trial) | {
                "seconds": time.monotonic() - started,
                "cpu_seconds": time.process_time() - cpu_started,
            }
            with self._file.open("a") as lines:
                print(json.dumps([key, self._done[key]]), file=lines)
            figures = (f"{name} {value:.2f}" for name, value in self._done[key].items())
            print(pair.name, request.method, variant, ", ".join(figures), flush=True)
        return self._done[key]

    def control(self, pair: Pair, request: JobRequest) -> float:
        """The accuracy of the linear fit that every job reports, on this request's inputs."""
        params = {name: request.params[name] for name in InputOptions.model_fields}
        frozen = request_for(pair, "source_only", backbone=request.backbone, params=params)
        return self.measure(pair, frozen, _untrained, "control")["accuracy"]

    def prepare(self, pair: Pair, request: JobRequest) -> Trial:
        options, depth = request.options, request.trainable_blocks or 0
        assert isinstance(options, TrainingOptions) and request.backbone
        backbone, settings = Backbone.fetch(request.backbone, self._settings), self._settings
        inputs = read_preprocessing(request.backbone, backbone.folder, backbone.family, options)
        cache = FeatureCache(settings.cache / "features", settings.feature_cache_bytes)
        encoder = Encoder(backbone, inputs, self._hardware)
        key = (pair.name, encoder.key, depth)
        if key not in self._encoded:
            data = JobData.read([self._store(pair.source, True)], self._store(pair.target, False))
            span = Span(lambda _: None, 0, 1)
            domains = Domains.encode(data.source, data.target.items, encoder, cache, depth, span)
            self._encoded[key] = data, domains
        data, domains = self._encoded[key]
        features = domains.features

        tail = backbone.load_tail(inputs, depth)
        control = fit_control(features, AutoConfig().control).model
        head = new_head(options, control, request.seed)
        task = make_task(tail, head, domains, options, request.seed)
        row_of = {digest: row for row, digest in enumerate(data.target.items.digests)}
        return Trial(
            task,
            STAGES[request.method](task),
            control.logits(features.target),
            [row_of[str(digest)] for digest in data.target.dataset.digests],
            torch.tensor([features.classes.index(item.label) for item in pair.target]),
        )

    def _store(self, items: list[Item], labelled: bool) -> Path:
        digest = hashlib.sha256(str(labelled).encode())
        for item in items:
            digest.update(item.content.encode() if isinstance(item.content, str) else item.content)
        folder = self._runs / "datasets" / digest.hexdigest()[:16]
        if not folder.is_dir():
            with TemporaryDirectory(dir=self._runs) as scratch:
                stored = Path(scratch, "stored")
                with write_upload(items, stored, labelled=labelled).open("rb") as file:
                    ingest([Upload(file.name, file)], stored, Columns(), self._settings)
                folder.parent.mkdir(exist_ok=True)
                stored.rename(folder)
        return folder
