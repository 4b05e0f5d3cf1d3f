"""A batch's drift, and its estimate where the model is less sure of it than of its own target."""

import numpy as np
import pytest

from adaptd.measurement.drift import BATCH_EVIDENCE, TRAFFIC_EVIDENCE, drift, known_accuracy
from adaptd.schemas.measured import Interval
from adaptd.schemas.reference import Reference, Tally

OWN = Interval(value=0.9, low=0.8, high=0.95)


def tally(confidence, atypical=100):
    classes = {"a": 500, "b": 500}
    return Tally(count=1000, classes=classes, confidence=1000 * confidence, atypical=atypical)


def estimate(batch):
    mix = {"a": 0.5, "b": 0.5}
    reference = Reference.model_construct(tally=tally(0.9), known_accuracy=OWN, class_mix=mix)
    return known_accuracy(batch, reference, drift(batch, reference), None)


def test_a_small_fall_without_drift_lowers_only_the_low_end():
    found = estimate(tally(0.85))
    assert found.value == pytest.approx(OWN.value)
    assert found.low == pytest.approx(0.85 * OWN.low / OWN.value)


def test_a_large_fall_or_new_content_lowers_the_estimate():
    assert estimate(tally(0.5)).value <= 0.56
    assert estimate(tally(0.85, atypical=600)).value == pytest.approx(0.85)


def share_alarmed(new_share, evidence):
    """Of 200 items against a target of 500, where 10% of old items are atypical and 60% of new."""
    random, alarms = np.random.default_rng(0), []
    for _ in range(1000):
        reference = Reference.model_construct(
            tally=Tally(count=500, atypical=random.binomial(500, 0.1))
        )
        batch = Tally(count=200, atypical=random.binomial(200, 0.1 + 0.5 * new_share))
        alarms.append(drift(batch, reference, evidence).level in ("moderate", "large"))
    return np.mean(alarms)


def test_a_fifth_of_new_items_is_noticed_though_only_some_of_them_look_strange():
    assert share_alarmed(0.2, BATCH_EVIDENCE) > 0.9
    assert share_alarmed(0, BATCH_EVIDENCE) < 0.05
    assert share_alarmed(0, TRAFFIC_EVIDENCE) < 0.005


@pytest.mark.parametrize("batch", [Tally(count=5, atypical=2), Tally(count=20, unknown=1)])
def test_an_odd_item_or_two_in_a_small_batch_is_no_drift(batch):
    reference = Reference.model_construct(tally=Tally(count=500, atypical=50))
    assert drift(batch, reference).level == "none"
