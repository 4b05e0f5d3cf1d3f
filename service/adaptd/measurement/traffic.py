"""From a model's tallies by hour to what they say about its traffic."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from itertools import groupby

from adaptd.measurement.drift import (
    TRAFFIC_EVIDENCE,
    accuracy,
    confidence_scale,
    drift,
    known_accuracy,
    unknown_share,
    unseen_lift,
)
from adaptd.schemas.measured import Interval
from adaptd.schemas.reference import Reference, Tally
from adaptd.schemas.traffic import Period, TrafficSummary

Hours = Mapping[int, Tally]  # by hours since 1970

RECENT_HOURS, RECENT_ITEMS = 24, 200
PERIOD_HOURS: dict[Period, int] = {"hour": 1, "day": 24, "week": 7 * 24}
_FIRST_MONDAY = 4 * 24
# With fewer, one odd item looks like drift.
_MIN_DRIFT_ITEMS = 30


def hour_of(seconds: float) -> int:
    return int(seconds // 3600)


def add_up(tallies: Collection[Tally]) -> Tally:
    classes: Counter[str] = Counter()
    for tally in tallies:
        classes.update(tally.classes)
    sums = Tally.model_fields.keys() - {"classes"}
    return Tally(
        classes=classes, **{name: sum(getattr(it, name) for it in tallies) for name in sums}
    )


def summarise(
    hours: Hours, reference: Reference | None, measured: Interval | None = None
) -> TrafficSummary:
    tally = add_up(hours.values())
    known = sum(tally.classes.values())
    summary = TrafficSummary(
        start=_time(min(hours)) if hours else None,
        count=tally.count,
        class_mix={label: count / known for label, count in Counter(tally.classes).most_common()},
    )
    if reference and tally.count:
        summary.unknown_share = unknown_share(tally)
        change = drift(tally, reference, TRAFFIC_EVIDENCE)
        of_known = known_accuracy(tally, reference, change, measured)
        scale = confidence_scale(reference, measured) * unseen_lift(tally, reference, change)
        summary.estimated_accuracy = accuracy(tally, of_known, scale=scale)
        summary.drift = change if tally.count >= _MIN_DRIFT_ITEMS else None
    return summary


def by_period(
    newest_first: Iterable[tuple[int, Tally]],
    period: Period,
    reference: Reference | None,
    measured: Interval | None,
) -> Iterable[TrafficSummary]:
    def first_hour(entry: tuple[int, Tally]) -> int:
        return entry[0] - (entry[0] - _FIRST_MONDAY) % PERIOD_HOURS[period]

    for start, entries in groupby(newest_first, first_hour):
        summary = summarise(dict(entries), reference, measured)
        yield summary.model_copy(update={"start": _time(start)})


def is_alarming(summary: TrafficSummary) -> bool:
    """Traffic is looked at again and again, so a small count must show more than a batch need."""
    level = summary.drift and summary.drift.level
    return level == "large" or (level == "moderate" and summary.count >= RECENT_ITEMS)


def _time(hour: int) -> datetime:
    return datetime.fromtimestamp(3600 * hour, UTC)
