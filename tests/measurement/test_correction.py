"""Simulated jobs, whose true accuracy is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from adaptd.measurement.correction import corrected
from adaptd.measurement.curve import learning_curve
from adaptd.measurement.evidence import Answers, Evidence
from adaptd.measurement.intervals import combine
from adaptd.measurement.sampling import labelled_head
from adaptd.schemas.labels import CurvePoint
from adaptd.schemas.measured import NO_CLASS, Interval, wilson_interval
from adaptd.schemas.report import Automation, Comparison, Report


def interval(value, low, high):
    return Interval(value=value, low=low, high=high)


SURE, VAGUE = interval(0.87, 0.78, 0.96), interval(0.6, 0.25, 0.95)


def report(estimate=SURE, **fields):
    fields = {"reason": "As asked.", "estimated_accuracy": estimate} | fields
    return Report.model_construct(**fields)


def answers(right, confidence=None):
    """Of items that are all of class a."""
    confidence = np.full(len(right), 0.5) if confidence is None else confidence
    return Answers(np.where(right, "a", "b").astype(object), np.zeros(len(right), bool), confidence)


def evidence(right, count, **fields):
    """The first `count` items are the random sample."""
    ours, nothing = answers(right), np.full(len(right), None)
    given = dict.fromkeys(range(count), "a")
    parent = replace(ours, label=nothing)
    return replace(Evidence(["a", "b"], given, list(given), ours, ours, nothing, parent), **fields)


def hits(right, count):
    return evidence(np.arange(1000) < right, count)


@pytest.mark.parametrize("estimate", [SURE, VAGUE, interval(0.97, 0.96, 0.98), None])
@pytest.mark.parametrize("count", [20, 50, 400])
def test_intervals_hold_whether_the_estimate_is_right_or_wrong(estimate, count):
    random = np.random.default_rng(0)
    found = cache(lambda right: combine(estimate, right, count))
    for truth in (0.12, 0.5, 0.72, 0.8, 0.87, 0.97):
        intervals = map(found, random.binomial(count, truth, 4000).tolist())
        assert np.mean([each.low <= truth <= each.high for each in intervals]) >= 0.88, truth


@pytest.mark.parametrize("size", [150, 2000])
def test_intervals_hold_after_refining_on_random_and_doubtful_items(size):
    random, held = np.random.default_rng(0), []
    for _ in range(200):
        confidence = random.uniform(0.3, 1, size)
        right = random.random(size) < confidence - 0.1
        order = random.permutation(size)
        taught = np.union1d(order[:25], confidence.argsort()[:25])
        is_taught = np.isin(np.arange(size), taught)
        shown = answers(right | is_taught, np.where(is_taught, 1, confidence))
        labels = evidence(
            right,
            0,
            given=dict.fromkeys(taught.tolist(), "a"),
            random=labelled_head(order, taught).tolist(),
            shown=shown,
            held_out=answers(right, confidence),
        )
        row = Automation(threshold=0.4, share=0.9, precision=SURE)
        after = corrected(report(taught=len(taught), automation=[row]), labels)
        is_right = shown.label == "a"
        found = after.estimated_accuracy, after.automation[0].precision
        truths = is_right.mean(), is_right[shown.confidence >= 0.4].mean()
        held.append([it.low <= truth <= it.high for it, truth in zip(found, truths, strict=True)])
    assert np.mean(held, axis=0).min() >= 0.88


def test_a_contradicted_estimate_gives_way():
    after = corrected(report(), hits(36, 50))
    assert 0.72 <= after.estimated_accuracy.value < 0.78
    assert after.estimated_accuracy.high < 0.87
    assert (after.measured_on, after.needs_labels) == (50, False)
    assert corrected(report(), hits(1, 8)).estimated_accuracy.high < 0.5


def test_a_right_estimate_shortens_the_interval_and_survives_a_few_labels():
    ours, alone = corrected(report(), hits(44, 50)).estimated_accuracy, wilson_interval(0.88, 50)
    assert ours.high - ours.low < alone.high - alone.low
    assert corrected(report(), hits(3, 3)).estimated_accuracy.low >= SURE.low


def test_labels_settle_whether_labels_are_needed():
    unsure = report(VAGUE, needs_labels=True, reason="Nothing can tell.\nAs asked.")
    good, few, bad = (corrected(unsure, hits(*counts)) for counts in [(28, 30), (3, 3), (9, 30)])
    assert not good.needs_labels and good.reason.startswith("As asked. It is right on 28 of 30")
    assert good.estimated_accuracy.high - good.estimated_accuracy.low < 0.25
    assert few.needs_labels and "more random items" in few.reason.split("\n")[0]
    assert bad.needs_labels and "teach" in bad.reason.split("\n")[0]


def test_a_fully_labelled_target_is_known_exactly():
    after = corrected(report(), evidence(np.arange(40) < 30, 40))
    assert after.estimated_accuracy == interval(0.75, 0.75, 0.75)


def test_an_item_that_trained_the_model_never_scores_it():
    held_out = answers(np.arange(100) % 2 == 0)
    held_out.label[:10] = None
    labels = evidence(np.ones(100, bool), 30, held_out=held_out)
    assert (labels.measured().count, labels.measured().accuracy) == (20, 0.5)


def test_items_of_no_class_are_wrong_unless_unknown_counts():
    labels = hits(1000, 40)
    labels.given.update(dict.fromkeys(range(10), NO_CLASS) | {10: "a class not learned yet"})
    labels.held_out.unknown[[*range(8), 10, 39]] = True
    measured = labels.measured()
    assert (measured.accuracy, measured.accuracy_with_unknown.value) == (29 / 40, 37 / 40)
    assert (measured.per_class["a"].precision, measured.per_class["a"].recall) == (29 / 40, 1)
    share = corrected(report(unknown_share=interval(0.01, 0, 0.03)), labels).unknown_share
    assert share.low < 11 / 40 < share.high and share.value > 0.2


def test_the_parent_is_compared_on_the_same_labels():
    claim = Comparison(
        parent="model_1",
        changed_share=0.3,
        accuracy=SURE,
        parent_accuracy=VAGUE,
        measured_on=0,
        switch=True,
        reason="Estimated.",
    )
    parent = answers(np.arange(1000) < 38)
    parent.label[:10] = None
    after = corrected(report(comparison=claim), replace(hits(28, 40), parent=parent)).comparison
    assert (after.measured_on, after.switch) == (30, False)
    assert (after.accuracy.value, after.parent_accuracy.value) == (18 / 30, 28 / 30)


@pytest.mark.parametrize(
    ("steps", "plateau"),
    [
        ([(0, 0.5)], False),
        ([(0, 0.5), (25, 0.8)], False),
        ([(0, 0.5), (25, 0.8), (27, 0.8)], False),
        ([(0, 0.5), (25, 0.8), (50, 0.805)], True),
    ],
)
def test_a_plateau_takes_a_whole_round_without_gain(steps, plateau):
    points = [
        CurvePoint(
            job_id="", model_id="", taught=taught, accuracy=interval(at, 0, 1), measured_on=25
        )
        for taught, at in steps
    ]
    assert learning_curve(points, report()).plateau == plateau
