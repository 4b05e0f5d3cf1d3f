import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from pydantic import SecretStr
from sqlalchemy.exc import OperationalError

from adaptd.api.monitor import Monitor, monitoring
from adaptd.measurement.traffic import add_up, hour_of
from adaptd.models.classifier import Prediction
from adaptd.schemas.reference import Tally
from adaptd.store import models, tables, traffic
from tests.harness import tiny

NOW = datetime(2027, 1, 6, 12, 30, tzinfo=UTC).timestamp()  # a Wednesday
HOUR = 3600
MANIFEST = json.loads((tiny.SETTINGS["backbone_dir"] / "manifest.json").read_text())
ACCURACY = {"value": 0.9, "low": 0.85, "high": 0.95}
FOOD = Prediction("food", 0.9, {}, unknown=False, unknown_probability=0.1, atypical=False)
STRANGE = Prediction("sport", 0.1, {}, unknown=True, unknown_probability=0.8, atypical=True)


def tally(count, unknown=0):
    known = count - unknown
    return Tally(
        count=count,
        classes={"food": known // 2, "sport": known - known // 2},
        unknown=unknown,
        confidence=0.9 * known,
        unknown_probability=unknown,
    )


@pytest.fixture
def ship(store, add_model, tmp_path):
    """Adds a model whose target had this tally. With None, its bundle is of format 1."""

    def add(model_id, of_target):
        reference = of_target and {
            "tally": of_target.model_dump(),
            "class_mix": {"food": 0.5, "sport": 0.5},
            "known_accuracy": ACCURACY,
            "untaught_accuracy": ACCURACY,
            "source_class_mix": {},
            "shift": {"level": "none", "separability": 0, "class_mix_change": 0},
            "is_adapted": False,
            "taught": 0,
        }
        (file := tmp_path / "manifest").write_text(json.dumps(MANIFEST | {"reference": reference}))
        store.objects.put(f"models/{model_id}/manifest.json", file)
        return add_model(model_id)

    return add


def serve(store, model, counts, now=NOW):
    traffic.add(store, model, {hour_of(now): counts}, now)


def read(store, model, period="hour", now=NOW, limit=1000):
    return traffic.read(store, model, period, limit, now)


def test_recent_traffic_is_a_day_or_200_items_and_periods_add_up(store, ship):
    model = ship("a", tally(1000))
    assert (read(store, model).count, read(store, model).estimated_accuracy) == (0, None)
    for hours_ago in range(100):
        serve(store, model, tally(4), NOW - hours_ago * HOUR)
    assert read(store, model).count == 200
    serve(store, model, tally(300, unknown=150))

    recent = read(store, model)
    assert (recent.count, recent.start) == (396, datetime(2027, 1, 5, 13, tzinfo=UTC))
    assert recent.class_mix == {"food": 0.5, "sport": 0.5}
    assert recent.unknown_share.value == pytest.approx(150 / 396)
    assert recent.estimated_accuracy.value == pytest.approx(0.9 * 246 / 396)
    assert [it.drift and it.drift.level for it in recent.periods] == ["large", *[None] * 99]
    days, weeks = read(store, model, "day", limit=3).periods, read(store, model, "week").periods
    assert [(day.start.day, day.count) for day in days] == [(6, 352), (5, 96), (4, 96)]
    assert [(week.start.day, week.count) for week in weeks] == [(4, 544), (28, 156)]


@pytest.mark.parametrize("of_target", [None, Tally(), tally(10, unknown=50)])
def test_a_model_without_a_sound_reference_has_counts_alone(store, ship, of_target):
    serve(store, ship("a", of_target), tally(300))
    (recent,) = traffic.of_models_in_use(store, NOW).values()
    assert (recent.count, recent.class_mix) == (300, {"food": 0.5, "sport": 0.5})
    assert recent.drift is recent.estimated_accuracy is recent.unknown_share is None
    assert traffic.of_models_in_use(store, NOW + 24 * HOUR) == {}


def test_processes_add_up_and_raise_one_alert_for_each_spell_of_drift(store, ship):
    store.settings.webhook_url = SecretStr("never called")
    model = ship("a", tally(1000))

    def alerts_after(counts, hours):
        serve(store, model, counts, NOW + hours * HOUR)
        return store.database.count(tables.outbox)

    assert alerts_after(tally(60, unknown=12), 0) == 0  # moderate, but too few
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: serve(store, model, tally(50, unknown=10)), range(16)))
    assert (read(store, model).count, store.database.count(tables.outbox)) == (860, 1)
    assert alerts_after(tally(10_000), 0.1) == 1
    assert alerts_after(tally(2_000, unknown=2_000), 0.2) == 1  # it only wavered
    assert alerts_after(tally(1_000), 30) == 1
    assert alerts_after(tally(1_000, unknown=500), 31) == 2


def test_storage_is_bounded_and_goes_with_the_model(store, ship):
    model, store.settings.traffic_days = ship("a", None), 2
    traffic.add(store, model, {hour_of(NOW) - ago: tally(2) for ago in range(100)}, NOW)
    traffic.forget_old(store, NOW)
    assert store.database.count(tables.traffic) == 48
    models.delete(store, model)
    serve(store, model, tally(2))  # from a process that had not heard yet
    assert store.database.count(tables.traffic) == 0


def test_counts_outlast_an_outage(store, ship, monkeypatch):
    def fail():
        raise OperationalError(None, None, OSError("down"))

    model, monitor = ship("a", tally(1000)), Monitor(store)
    with monkeypatch.context() as patch:
        patch.setattr(store.database, "write", fail)
        for _ in range(2):
            monitor.count(model, [FOOD, STRANGE])
            monitor.flush()
    for _ in range(2):
        monitor.flush()
    stored = add_up([Tally(**row["tally"]) for row in store.database.rows(tables.traffic.select())])
    assert (stored.count, stored.classes, stored.unknown, stored.atypical) == (4, {"food": 2}, 2, 2)
    assert (stored.confidence, stored.unknown_probability) == pytest.approx((2, 1.8))


@pytest.mark.parametrize("is_on", [True, False])
def test_counts_are_stored_on_shutdown_unless_monitoring_is_off(store, ship, is_on):
    store.settings.sweep_seconds, store.settings.monitor_traffic = 1000, is_on
    with monitoring(store) as monitor:
        monitor.flush()
        monitor.count(ship("a", None), [FOOD])
    assert read(store, "a").count == is_on
