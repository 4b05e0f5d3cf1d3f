"""Turns progress within a step of a job into progress of the whole job."""

import time
from itertools import pairwise

from adaptd_worker.progress.events import Emit, OnFraction, Progress

_SECONDS_BETWEEN_EVENTS = 0.5


class Span:
    """A part of the job, from fraction `start` to fraction `stop`."""

    def __init__(self, emit: Emit, start: float, stop: float) -> None:
        self.emit, self._start, self._stop = emit, start, stop
        self._stage, self._said_at = "", 0.0

    def report(self, stage: str, fraction: float) -> None:
        now = time.monotonic()
        if stage != self._stage or now - self._said_at >= _SECONDS_BETWEEN_EVENTS:
            self._stage, self._said_at = stage, now
            self.emit(Progress(stage, self._at(fraction)))

    def begin(self, stage: str) -> OnFraction:
        self.report(stage, 0.0)
        return lambda fraction: self.report(stage, fraction)

    def split(self, *weights: float) -> list["Span"]:
        edges = [sum(weights[:count]) / sum(weights) for count in range(len(weights) + 1)]
        return [Span(self.emit, self._at(a), self._at(b)) for a, b in pairwise(edges)]

    def _at(self, fraction: float) -> float:
        return self._start + fraction * (self._stop - self._start)
