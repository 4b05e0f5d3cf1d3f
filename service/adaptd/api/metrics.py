"""Prometheus metrics. Most come from the database, so every API reports the same."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import get_args

from prometheus_client import Histogram
from prometheus_client.core import GaugeHistogramMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from adaptd.schemas.jobs import Status
from adaptd.schemas.report import Level
from adaptd.store import traffic, workers
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE
from adaptd.store.objects import StorageError
from adaptd.store.tables import aliases, jobs, outbox

_PREDICT = Histogram(
    "adaptd_predict_seconds",
    "Latency of the /predict requests that this process answered",
    ["modality"],
)
PREDICT_SECONDS = {modality: _PREDICT.labels(modality) for modality in ("image", "text")}
_JOB_SECONDS = (1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600)
_MAX_LABELS = 100  # of one model, as each is a time series


class StoredMetrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        try:
            yield from self._of_jobs()
            yield from self._of_shipping()
            yield from self._of_traffic()
        except (*UNAVAILABLE, StorageError, OSError):
            return  # the process's own metrics matter most just then

    def _of_jobs(self) -> Iterator[Metric]:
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

    def _of_shipping(self) -> Iterator[Metric]:
        database = self._store.database
        yield GaugeMetricFamily("adaptd_webhooks_waiting", "Undelivered", database.count(outbox))
        named = GaugeMetricFamily("adaptd_alias", "1 for each alias", labels=["alias", "model"])
        for row in database.rows(aliases.select()):
            named.add_metric([row["name"], row["model"]], 1)
        yield named

    def _of_traffic(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"adaptd_traffic_{name}", meaning, labels=["model", *labels])

        items = gauge("items", "Items of recent /predict calls")
        mix = gauge("class_share", "Of those that are not unknown", "label")
        unknown = gauge("unknown_share", "Estimated share of items of no class")
        accuracy = gauge("estimated_accuracy", "Estimated without labels")
        drift = gauge("drift_level", "0 none, 1 small, 2 moderate, 3 large")
        for model_id, recent in traffic.of_models_in_use(self._store, time.time()).items():
            items.add_metric([model_id], recent.count)
            for label, share in islice(recent.class_mix.items(), _MAX_LABELS):
                mix.add_metric([model_id, label], share)
            if recent.unknown_share and recent.estimated_accuracy:
                unknown.add_metric([model_id], recent.unknown_share.value)
                accuracy.add_metric([model_id], recent.estimated_accuracy.value)
            if recent.drift:
                drift.add_metric([model_id], get_args(Level).index(recent.drift.level))
        yield from (items, mix, unknown, accuracy, drift)
