"""Answers concurrent predictions in shared batches, off the event loop.

There is no timer: one thread runs whatever has arrived by the time it is free. A lone request
starts at once, and batches grow by themselves under load.
"""

import asyncio
import queue
import threading
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from adaptd.catalog.hub import fetch_backbone
from adaptd.config.runtime import ServingSettings
from adaptd.errors import Busy, UnreadableItem
from adaptd.models.classifier import Classifier, Prediction
from adaptd.models.frozen import run_frozen
from adaptd.models.manifest import BACKBONE_FOLDER, read_manifest
from adaptd.serving.model_cache import ModelCache

# Requests of up to 16 items, of up to 256 and of more each have a queue's worth of places, so that
# large ones cannot crowd out small ones, nor the reverse.
_SIZE_CLASSES = (16, 256)
_DOWNLOADS_AT_ONCE = 32


@dataclass(eq=False)
class _Request:
    model: Classifier
    contents: list[bytes]
    answer: Future[list[Prediction]] = field(default_factory=Future)
    rows: list[Prediction] = field(default_factory=list)


class Predictor:
    def __init__(self, options: ServingSettings, fetch_bundle: Callable[[str], Path]) -> None:
        self._options = options
        self._models = ModelCache(options, fetch_bundle)
        self._fetch_bundle = fetch_bundle
        self._fetchers = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE, "model-fetcher")
        self._loading: dict[str, asyncio.Future[Classifier]] = {}
        self._one_load = threading.Lock()
        self._arrivals: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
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
            request = _Request(model, contents)
            self._arrivals.put(request)
            return await asyncio.wrap_future(request.answer)
        finally:
            self._waiting_items[size_class] -= len(contents)

    def forget(self, model_id: str) -> None:
        self._models.forget(model_id)

    def close(self) -> None:
        self._fetchers.shutdown(cancel_futures=True)
        self._arrivals.put(None)
        self._thread.join()

    async def _shared_load(self, model_id: str) -> Classifier:
        if model_id not in self._loading:
            loading = asyncio.wrap_future(self._fetchers.submit(self._load, model_id))
            loading.add_done_callback(lambda _: self._loading.pop(model_id))
            self._loading[model_id] = loading
        return await asyncio.shield(self._loading[model_id])

    def _load(self, model_id: str) -> Classifier:
        # Before its turn to load, so that a slow download holds up no other model.
        bundle = self._fetch_bundle(model_id)
        if not (bundle / BACKBONE_FOLDER).is_dir():
            backbone = read_manifest(bundle).backbone
            fetch_backbone(backbone.name, self._options, revision=backbone.revision)
        # On a thread that ends. One that lived on would keep its OpenMP threads, and with more
        # of those than cores, the inference thread's own sleep between operations: half the speed.
        with self._one_load, ThreadPoolExecutor(1) as passing:
            return passing.submit(self._models.load, model_id).result()

    def _serve(self) -> None:
        waiting: deque[_Request] = deque()
        while self._admit(waiting):
            if waiting:
                _run_turn(waiting)

    def _admit(self, waiting: deque[_Request]) -> bool:
        """Moves arrivals into the line, sleeping if there is no work. False once closed."""
        while not (waiting and self._arrivals.empty()):
            request = self._arrivals.get()
            if request is None:
                return False
            if request.answer.set_running_or_notify_cancel():
                waiting.append(request)
        return True


@torch.inference_mode()
def _run_turn(waiting: deque[_Request]) -> None:
    """Runs the oldest request, and with it those that have the same frozen prefix."""
    first = waiting[0].model
    hardware = first.encoder.hardware
    capacity = hardware.turn_items(first.manifest.modality)
    turn: dict[_Request, list[Tensor]] = {}
    for request in list(waiting):
        if capacity and request.model.shares_prefix_with(first):
            waiting.remove(request)
            if inputs := _read_next(request, capacity):
                turn[request] = inputs
                capacity -= len(inputs)
    try:
        owners = [request for request, items in turn.items() for _ in items]
        inputs = [item for items in turn.values() for item in items]
        at_cut = run_frozen(first.prefix, inputs, hardware)
        for model in {request.model for request in turn}:
            mine = [position for position, owner in enumerate(owners) if owner.model is model]
            for position, row in zip(mine, model.finish([at_cut[p] for p in mine]), strict=True):
                owners[position].rows.append(row)
    except Exception as error:
        for request in turn:
            request.answer.set_exception(error)
        return
    for request in turn:
        if len(request.rows) == len(request.contents):
            request.answer.set_result(request.rows)
        else:
            waiting.append(request)  # behind the others, so that a long request holds up nobody


def _read_next(request: _Request, count: int) -> list[Tensor]:
    """The request's next inputs; none if it fails, which must not fail its neighbours."""
    done = len(request.rows)
    try:
        return request.model.encoder.read(request.contents[done : done + count])
    except Exception as error:
        if isinstance(error, UnreadableItem):
            error.position += done
        request.answer.set_exception(error)
        return []
