"""Answers concurrent predictions in shared batches, off the event loop.

There is no timer: one thread runs whatever has arrived by the time it is free. A lone request
starts at once, and batches grow by themselves under load. Other threads decode and tokenize.
"""

import asyncio
import queue
import threading
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from adaptd.catalog.hub import fetch_backbone
from adaptd.config.runtime import ServingSettings
from adaptd.errors import Busy
from adaptd.models.classifier import Classifier, Prediction
from adaptd.models.decoding import reading
from adaptd.models.devices import is_out_of_memory
from adaptd.models.frozen import run_frozen
from adaptd.models.hardware import Hardware, log_hardware
from adaptd.models.manifest import read_manifest
from adaptd.serving.model_cache import ModelCache

# Requests of up to 16 items, of up to 256 and of more each have a queue's worth of places, so that
# large ones cannot crowd out small ones, nor the reverse.
_SIZE_CLASSES = (16, 256)
_DOWNLOADS_AT_ONCE = 32
# Of one request: one part is decoded while the other runs.
_PARTS_AT_ONCE = 2


@dataclass(eq=False)
class _Part:
    """At most a turn's worth of one request."""

    model: Classifier
    inputs: list[Tensor]
    answer: Future[list[Prediction]] = field(default_factory=Future)


class Predictor:
    def __init__(self, options: ServingSettings, fetch_bundle: Callable[[str], Path]) -> None:
        hardware = Hardware.set_up(options)
        log_hardware(hardware, options)
        self._options = options
        self._models = ModelCache(options, fetch_bundle)
        self._fetch_bundle = fetch_bundle
        self._fetchers = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE, "model-fetcher")
        self._loading: dict[str, asyncio.Future[Classifier]] = {}
        self._one_load = threading.Lock()
        self._arrivals: queue.SimpleQueue[_Part | None] = queue.SimpleQueue()
        # Decoded images can be far larger than their files, so only a few turns' worth are held.
        self._image_parts = asyncio.Semaphore(4 * hardware.turn_items("image"))
        self._waiting_items: Counter[int] = Counter()  # by size class
        self._thread = threading.Thread(target=self._serve, name="inference", daemon=True)
        self._thread.start()

    async def predict(self, model_id: str, contents: list[bytes]) -> list[Prediction]:
        size_class = bisect_left(_SIZE_CLASSES, len(contents))
        waiting = self._waiting_items[size_class]
        if waiting and waiting + len(contents) > self._options.predict_queue_items:
            raise Busy("Too many predictions are waiting. Try again shortly.")
        self._waiting_items[size_class] += len(contents)
        try:
            model = self._models.peek(model_id) or await self._shared_load(model_id)
            return await self._in_parts(model, contents)
        finally:
            self._waiting_items[size_class] -= len(contents)

    def forget(self, model_id: str) -> None:
        self._models.forget(model_id)

    def close(self) -> None:
        self._fetchers.shutdown(cancel_futures=True)
        self._arrivals.put(None)
        self._thread.join()

    async def _in_parts(self, model: Classifier, contents: list[bytes]) -> list[Prediction]:
        """Each part joins the end of the line, so that a long request holds up nobody."""
        size = model.encoder.hardware.turn_items(model.manifest.modality)
        positions = range(len(contents))
        rows: list[Prediction] = []
        running: deque[asyncio.Task[list[Prediction]]] = deque()
        try:
            for start in positions[::size]:
                part = self._run_part(model, contents, positions[start : start + size])
                running.append(asyncio.create_task(part))
                if len(running) == _PARTS_AT_ONCE:
                    rows += await running.popleft()
            while running:
                rows += await running.popleft()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        return rows

    async def _run_part(
        self, model: Classifier, contents: list[bytes], positions: range
    ) -> list[Prediction]:
        async with self._image_parts if model.manifest.modality == "image" else nullcontext():
            part = _Part(model, [])
            with reading(model.read, contents.__getitem__, positions) as pieces:
                for piece in pieces:
                    part.inputs += await asyncio.wrap_future(piece)
            self._arrivals.put(part)
            return await asyncio.wrap_future(part.answer)

    async def _shared_load(self, model_id: str) -> Classifier:
        if model_id not in self._loading:
            loading = asyncio.wrap_future(self._fetchers.submit(self._load, model_id))
            loading.add_done_callback(lambda _: self._loading.pop(model_id))
            self._loading[model_id] = loading
        return await asyncio.shield(self._loading[model_id])

    def _load(self, model_id: str) -> Classifier:
        # Before its turn to load, so that a slow download holds up no other model.
        bundle = self._fetch_bundle(model_id)
        for folder, backbone in read_manifest(bundle).backbones.items():
            if not (bundle / folder).is_dir():
                fetch_backbone(backbone.name, self._options, revision=backbone.revision)
        # On a thread that ends. One that lived on would keep its OpenMP threads, and with more
        # of those than cores, the inference thread's own sleep between operations: half the speed.
        with self._one_load, ThreadPoolExecutor(1) as passing:
            loading = passing.submit(self._models.load, model_id)
            if error := loading.exception():
                raise _explained(error)
            return loading.result()

    def _serve(self) -> None:
        waiting: deque[_Part] = deque()
        while self._admit(waiting):
            if waiting:
                _run_turn(waiting)

    def _admit(self, waiting: deque[_Part]) -> bool:
        """Moves arrivals into the line, sleeping if there is no work. False once closed."""
        while not (waiting and self._arrivals.empty()):
            part = self._arrivals.get()
            if part is None:
                return False
            if part.answer.set_running_or_notify_cancel():
                waiting.append(part)
        return True


def _explained(error: BaseException) -> BaseException:
    return Busy("Out of memory. Try again shortly.") if is_out_of_memory(error) else error


def _run_turn(waiting: deque[_Part]) -> None:
    """Runs the oldest part, and with it those that have the same frozen prefix."""
    first = waiting[0].model
    capacity = first.encoder.hardware.turn_items(first.manifest.modality)
    turn = []
    for part in list(waiting):
        if capacity > 0 and part.model.shares_prefix_with(first):
            waiting.remove(part)
            turn.append(part)
            capacity -= len(part.inputs)
    try:
        answers = _predict_together(turn)
    except Exception as error:
        for part in turn:
            part.answer.set_exception(_explained(error))
    else:
        for part in turn:
            part.answer.set_result(answers[part])


@torch.inference_mode()
def _predict_together(turn: list[_Part]) -> dict[_Part, list[Prediction]]:
    first = turn[0].model
    owners = [part for part in turn for _ in part.inputs]
    inputs = [item for part in turn for item in part.inputs]
    at_cut = run_frozen(first.prefix, inputs, first.encoder.hardware)
    answers: dict[_Part, list[Prediction]] = {part: [] for part in turn}
    for model in {part.model for part in turn}:
        mine = [position for position, owner in enumerate(owners) if owner.model is model]
        for position, row in zip(mine, model.finish([at_cut[p] for p in mine]), strict=True):
            answers[owners[position]].append(row)
    return answers
