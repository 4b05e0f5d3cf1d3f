"""What each model has answered on `/predict`: a tally for each hour, and never an item."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import structlog
from sqlalchemy import Connection, select

from adaptd.measurement.traffic import (
    RECENT_HOURS,
    RECENT_ITEMS,
    Hours,
    add_up,
    by_period,
    hour_of,
    is_alarming,
    summarise,
)
from adaptd.models.manifest import MANIFEST, read_manifest
from adaptd.schemas.reference import Reference, Tally
from adaptd.schemas.traffic import Period, Traffic, TrafficSummary
from adaptd.store import outbox, tables
from adaptd.store.backends import Store
from adaptd.store.label_check import measured_accuracy
from adaptd.store.models import bundle_prefix
from adaptd.store.tables import traffic

log = structlog.get_logger(__name__)

# Drift that wavers around its threshold is one event, until it has been gone for this long.
_CALM_SECONDS = 3600
_ROWS_AT_ONCE = 48


def add(store: Store, model_id: str, hours: Hours, now: float) -> None:
    """Also raises the alert, if the model's traffic has now drifted."""
    reference, models = _reference(store, model_id), tables.models
    # Locking the model's row makes the API processes take turns.
    lock = select(models.c.drifted_at).filter_by(id=model_id).with_for_update(key_share=True)
    upsert = store.database.upsert(traffic, ["model_id", "hour"], "tally")
    with store.database.write() as connection:
        if (model := connection.execute(lock).first()) is None:
            return
        for hour, tally in hours.items():
            key = {"model_id": model_id, "hour": hour}
            stored = connection.scalar(select(traffic.c.tally).filter_by(**key)) or {}
            total = add_up([Tally.model_validate(stored), tally])
            connection.execute(upsert, key | {"tally": total.model_dump()})
        summary = summarise(_recent(connection, model_id, now), reference)
        update = models.update().filter_by(id=model_id)
        if summary.drift and is_alarming(summary):
            connection.execute(update.values(drifted_at=now))
            if model.drifted_at is None:
                log.warning("traffic has drifted", model_id=model_id, drift=summary.drift.level)
                outbox.add_drift(store, connection, model_id, summary.drift)
        elif model.drifted_at is not None and now - model.drifted_at > _CALM_SECONDS:
            connection.execute(update.values(drifted_at=None))


def read(store: Store, model_id: str, period: Period, limit: int, now: float) -> Traffic:
    reference, measured = _reference(store, model_id), measured_accuracy(store, model_id)
    with store.database.snapshot() as connection:
        recent = summarise(_recent(connection, model_id, now), reference, measured)
        periods = by_period(_newest_first(connection, model_id), period, reference, measured)
        return Traffic(
            **dict(recent), model=model_id, period=period, periods=list(islice(periods, limit))
        )


def of_models_in_use(store: Store, now: float) -> dict[str, TrafficSummary]:
    query = select(traffic.c.model_id).where(traffic.c.hour > hour_of(now) - RECENT_HOURS)
    with store.database.snapshot() as connection:
        model_ids = connection.scalars(query.distinct()).all()
        recent = {model_id: _recent(connection, model_id, now) for model_id in model_ids}
    return {
        it: summarise(hours, _reference(store, it), measured_accuracy(store, it))
        for it, hours in recent.items()
    }


def forget_old(store: Store, now: float) -> None:
    last_expired = hour_of(now) - 24 * store.settings.traffic_days
    with store.database.write() as connection:
        connection.execute(traffic.delete().where(traffic.c.hour <= last_expired))


def _recent(connection: Connection, model_id: str, now: float) -> Hours:
    hours, count = {}, 0
    for hour, tally in _newest_first(connection, model_id):
        if hour <= hour_of(now) - RECENT_HOURS and count >= RECENT_ITEMS:
            break
        hours[hour], count = tally, count + tally.count
    return hours


def _newest_first(connection: Connection, model_id: str) -> Iterator[tuple[int, Tally]]:
    query = traffic.select().filter_by(model_id=model_id).order_by(traffic.c.hour.desc())
    remaining = query
    while rows := connection.execute(remaining.limit(_ROWS_AT_ONCE)).all():
        yield from ((row.hour, Tally.model_validate(row.tally)) for row in rows)
        remaining = query.where(traffic.c.hour < rows[-1].hour)


@lru_cache(maxsize=256)
def _reference(store: Store, model_id: str) -> Reference | None:
    """Fetches the manifest alone, as the weights may be large and far away."""
    with store.disk.scratch() as folder:
        try:
            store.objects.get(f"{bundle_prefix(model_id)}/{MANIFEST}", folder / MANIFEST)
        except FileNotFoundError:  # the model has just been deleted
            return None
        reference = read_manifest(folder).reference
    return reference if reference and _is_sound(reference) else None


def _is_sound(reference: Reference) -> bool:
    """An imported manifest can hold any numbers, and must not break every model's metrics."""
    tally, accuracy = reference.tally, reference.known_accuracy
    counts = (tally.unknown, tally.atypical, *tally.classes.values())
    shares = (*reference.class_mix.values(), accuracy.value, accuracy.low, accuracy.high)
    return (
        0 < tally.count < 2**53
        and all(0 <= count <= tally.count for count in counts)
        and all(0 <= share <= 1 for share in shares)
    )
