"""Prometheus metrics. Those about jobs come from the database, so every API reports the same."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import Histogram
from prometheus_client.core import GaugeHistogramMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from adaptd.schemas.jobs import Status
from adaptd.store import workers
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE
from adaptd.store.tables import jobs

_PREDICT = Histogram(
    "adaptd_predict_seconds",
    "Latency of the /predict requests that this process answered",
    ["modality"],
)
PREDICT_SECONDS = {modality: _PREDICT.labels(modality) for modality in ("image", "text")}
_JOB_SECONDS = (1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600)


class JobMetrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        try:
            yield from self._read()
        except UNAVAILABLE:
            return  # the process's own metrics matter most just then

    def _read(self) -> Iterator[Metric]:
        seconds = jobs.c.run_seconds
        query = select(
            jobs.c.status,
            func.count().label("jobs"),
            func.sum(seconds).label("seconds"),
            func.count(seconds).label("+Inf"),
            *(func.count().filter(seconds <= bound).label(str(bound)) for bound in _JOB_SECONDS),
        ).group_by(jobs.c.status)
        rows = {row["status"]: row for row in self._store.database.rows(query)}
        counts = GaugeMetricFamily("adaptd_jobs", "Jobs by status", labels=["status"])
        # A gauge histogram, because deleting a job takes it out again.
        durations = GaugeHistogramMetricFamily(
            "adaptd_job_duration_seconds", "From first start to end", labels=["status"]
        )
        for status in get_args(Status):
            row = rows.get(status)
            counts.add_metric([status], row["jobs"] if row else 0)
            if row and row["+Inf"]:
                buckets = [(bound, row[bound]) for bound in (*map(str, _JOB_SECONDS), "+Inf")]
                durations.add_metric([status], buckets, row["seconds"])
        depth = rows["queued"]["jobs"] if "queued" in rows else 0
        yield GaugeMetricFamily("adaptd_queue_depth", "Jobs waiting for a worker", depth)
        yield GaugeMetricFamily("adaptd_workers", "Live workers", workers.alive(self._store))
        yield counts
        yield durations
