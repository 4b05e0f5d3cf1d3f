"""Counts what `/predict` answers in memory, and stores the counts off the request's path."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import structlog

from adaptd.measurement.traffic import add_up, hour_of
from adaptd.schemas.reference import Tally
from adaptd.store import traffic
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE
from adaptd.store.objects import StorageError
from adaptd.store.sweeper import repeating

if TYPE_CHECKING:
    from adaptd.models.classifier import Prediction

log = structlog.get_logger(__name__)

_PRUNE_SECONDS = 3600


@dataclass
class _Counts:
    """A `Tally` that is cheap to change."""

    count: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    unknown: int = 0
    atypical: int = 0
    confidence: float = 0
    unknown_probability: float = 0


class Monitor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counting, self._flushing = threading.Lock(), threading.Lock()
        self._counts: defaultdict[tuple[str, int], _Counts] = defaultdict(_Counts)
        self._unstored: defaultdict[str, dict[int, Tally]] = defaultdict(dict)

    def count(self, model_id: str, predictions: "Sequence[Prediction]") -> None:
        if not self._store.settings.monitor_traffic:
            return
        with self._counting:
            counts = self._counts[model_id, hour_of(time.time())]
            counts.count += len(predictions)
            for prediction in predictions:
                if prediction.unknown:
                    counts.unknown += 1
                else:
                    counts.classes[prediction.label] += 1
                counts.atypical += prediction.atypical
                counts.confidence += prediction.confidence
                counts.unknown_probability += prediction.unknown_probability

    def flush(self) -> None:
        """What an outage keeps from being stored waits for the next call."""
        with self._flushing:
            with self._counting:
                counted, self._counts = self._counts, defaultdict(_Counts)
            for (model_id, hour), counts in counted.items():
                hours = self._unstored[model_id]
                hours[hour] = add_up([hours.get(hour, Tally()), Tally(**vars(counts))])
            for model_id in list(self._unstored):
                try:
                    traffic.add(self._store, model_id, self._unstored[model_id], time.time())
                except (*UNAVAILABLE, StorageError, OSError) as error:
                    log.warning("traffic not stored", cause=str(error).partition("\n")[0])
                    return
                except Exception:
                    log.exception("traffic dropped", model_id=model_id)
                del self._unstored[model_id]


@contextmanager
def monitoring(store: Store) -> Iterator[Monitor]:
    monitor = Monitor(store)
    with (
        repeating(monitor.flush, store.settings.sweep_seconds),
        repeating(lambda: traffic.forget_old(store, time.time()), _PRUNE_SECONDS),
    ):
        yield monitor
    monitor.flush()
