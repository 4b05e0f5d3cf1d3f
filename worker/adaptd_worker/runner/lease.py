"""Keeps an attempt's lease alive, and carries its progress to the database on the way."""

import math
import threading
import time
from collections import deque
from typing import Any

from adaptd.datasets.text import clean_text
from adaptd.schemas.jobs import JobProgress
from adaptd.store import states
from adaptd.store.backends import Store
from adaptd_worker.progress.events import LossPoint, Progress, Warned

TICK_SECONDS = 0.25
_QUIET_SECONDS = 2  # between writes when nothing happens; it bounds how long a cancel takes
_FRACTION_FOR_ETA = 0.02


class Lease:
    """One thread calls `note` and another `tick`, so a slow database never holds up training."""

    def __init__(self, store: Store, attempt: states.Attempt) -> None:
        self.lost = False
        self._store, self._attempt = store, attempt
        self._quiet_seconds = min(_QUIET_SECONDS, store.settings.lease_seconds / 6)
        self._started = self._written_at = time.monotonic()
        self._progress = self._written = Progress("starting", 0)
        self._first_seen: tuple[float, float] | None = None  # time and fraction
        self._events: deque[dict[str, Any]] = deque()
        self._writing = threading.Lock()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def note(self, event: Progress | LossPoint | Warned) -> None:
        match event:
            case Progress(stage, fraction):
                if stage != self._progress.stage:
                    self._events.append({"type": "stage", "stage": stage})
                    self._first_seen = time.monotonic(), fraction
                self._progress = Progress(stage, min(1, max(self._progress.fraction, fraction)))
            case LossPoint(stage, step, values):
                finite = {name: value for name, value in values.items() if math.isfinite(value)}
                self._events.append(
                    {"type": "losses", "stage": stage, "step": step, "values": finite}
                )
            case Warned(code, message):
                self._events.append(
                    {"type": "warning", "code": code, "message": clean_text(message)}
                )

    def tick(self) -> None:
        has_news = self._events or self._progress != self._written
        if has_news or time.monotonic() - self._written_at > self._quiet_seconds:
            try:
                self.write()
            except states.Superseded:
                self.lost = True

    def write(self) -> None:
        with self._writing:
            progress, events = self._progress, list(self._events.copy())
            shown = JobProgress(
                stage=progress.stage, fraction=progress.fraction, eta_seconds=self._eta()
            )
            states.renew(self._store, self._attempt, shown, events)
            for _ in events:
                self._events.popleft()
            self._written, self._written_at = progress, time.monotonic()

    def _eta(self) -> float | None:
        """At the pace of the current stage: an earlier one may have come from the cache."""
        if self._first_seen is None:
            return None
        since, first_fraction = self._first_seen
        covered = self._progress.fraction - first_fraction
        if covered < _FRACTION_FOR_ETA:
            return None
        return round((time.monotonic() - since) * (1 - self._progress.fraction) / covered, 1)
