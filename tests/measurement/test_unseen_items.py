"""A batch's estimate, where the model is less sure of it than of its own target."""

import pytest

from adaptd.measurement.drift import drift, known_accuracy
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
