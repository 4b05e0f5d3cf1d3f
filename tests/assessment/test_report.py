import copy

import pytest
import torch
import torch.nn.functional as F

from adaptd_worker.assessment.calibrated import Calibrated
from adaptd_worker.assessment.selection import Selection
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.training.fitted import Fitted
from tests.assessment.shifts import World, accuracy, adapt, baseline_of, report_on


@pytest.mark.parametrize(("apart", "drift"), [(4.5, 3.0), (3.0, 1.0), (2.0, 0.5), (1.0, 0.0)])
def test_the_interval_holds_the_truth_and_confidence_matches_it(apart, drift):
    features, truth = World(0, apart=apart, drift=drift).task([100] * 6, [100] * 6)
    baseline = baseline_of(features)
    selection = fit_auto(baseline, None)
    estimate, model = report_on(baseline, selection).estimated_accuracy, selection.fitted
    assert estimate.low <= accuracy(model, features.target, truth) <= estimate.high
    confidence = Calibrated.of(selection, baseline).decided.confidence
    assert confidence.mean() == pytest.approx(estimate.value, abs=0.005)


def test_it_tells_no_shift_from_a_large_one_and_finds_the_mix():
    same = report_on(baseline_of(World(0, drift=0).task([100] * 6, [100] * 6)[0]))
    moved = report_on(baseline_of(World(0, drift=5).task([100] * 6, [300, 100, 0, 0, 0, 0])[0]))
    assert (same.shift.level, moved.shift.level) == ("none", "large")
    assert list(moved.class_mix.values()) == pytest.approx([0.75, 0.25, 0, 0, 0, 0], abs=0.05)


def test_items_of_no_source_class_are_listed():
    world = World(0, apart=12, drift=1)
    features, _ = world.task([100] * 6, [50] * 6)
    features.target[:4] = 12 * F.normalize(world.noise(4))
    unfamiliar = report_on(baseline_of(features)).unfamiliar
    assert {item.index for item in unfamiliar.items[:4]} == {0, 1, 2, 3}
    assert unfamiliar.count < 10


def test_a_named_method_that_did_harm_is_told_so():
    features, _ = World(0, drift=1).task([100] * 6, [100] * 6)
    baseline = baseline_of(features)
    head = copy.deepcopy(baseline.fitted.head)
    head.classifier.bias.data[3:] = -100
    collapsed = Fitted("dann", head, features)
    report = report_on(baseline, Selection.requested(collapsed, baseline))
    assert "did harm" in report.reason
    assert report.estimated_accuracy.value == pytest.approx(0.5, abs=0.05)


def test_a_lone_source_item_has_no_accuracy():
    features, _ = World(0, classes=2, apart=9).task([1, 30], [20, 20])
    assert torch.isfinite(adapt(features)[1].fitted.target_logits).all()
    lone, many = report_on(baseline_of(features)).source_accuracy.values()
    assert (lone.accuracy, many.accuracy) == (None, 1)


@pytest.mark.parametrize("source", [[2] * 60, [1] * 60, [100] * 5 + [1] * 55])
def test_the_interval_holds_the_truth_with_a_thin_source(source):
    features, truth = World(0, classes=60, drift=0.5).task(source, [10] * 60)
    estimate = report_on(baseline_of(features)).estimated_accuracy
    assert (
        estimate.low <= accuracy(adapt(features)[1].fitted, features.target, truth) <= estimate.high
    )
