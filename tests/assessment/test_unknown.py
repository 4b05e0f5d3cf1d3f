from dataclasses import replace

import pytest
import torch

from adaptd_worker.assessment.calibrated import Calibrated, decide
from adaptd_worker.auto.selection import fit_auto
from tests.assessment.shifts import World, baseline_of, report_on

KNOWN = 6


def open_task(seed, strangers):
    """The target has two classes that the source lacks."""
    world = World(seed, classes=KNOWN + 2, apart=9, drift=1)
    counts = [60] * KNOWN + [strangers] * 2
    features, truth = world.task([60] * KNOWN, counts)
    return replace(features, classes=world.classes[:KNOWN]), truth, world.draw(world.moved, counts)


def model_of(baseline):
    return Calibrated.of(fit_auto(baseline, None), baseline)


@pytest.mark.parametrize("seed", range(3))
def test_items_of_no_class_are_flagged_and_distrusted_also_when_they_come_later(seed):
    features, truth, (later, later_truth) = open_task(seed, 80)
    model = model_of(baseline_of(features))
    for decided, labels in ((model.decided, truth), (decide(model.decision, later), later_truth)):
        strange = labels >= KNOWN
        assert decided.unknown[strange].float().mean() > 0.9
        assert decided.unknown[~strange].float().mean() < 0.03
        assert decided.confidence[strange].median() < 0.1
        assert decided.confidence[~strange].median() > 0.9


def test_they_are_not_learned_from_and_count_as_wrong():
    features, truth, _ = open_task(0, 80)
    baseline = baseline_of(features)
    assert (truth[baseline.blender.rows] >= KNOWN).float().mean() < 0.03
    report, share = report_on(baseline), float((truth >= KNOWN).float().mean())
    right = float((model_of(baseline).decided.label == truth).float().mean())
    assert report.estimated_accuracy.low <= right <= report.estimated_accuracy.high < 0.85
    assert report.unknown_share.low <= share <= report.unknown_share.high
    for group in report.unknown_groups:
        assert len({int(truth[item.index]) for item in group.items}) == 1


@pytest.mark.parametrize("drift", [0, 3, 6])
@pytest.mark.parametrize("mix", [[80] * 6, [200, 120, 70, 45, 30, 20], [150, 150, 0, 0, 0, 0]])
def test_a_shift_alone_makes_hardly_any_item_unknown(drift, mix):
    features, _ = World(1, apart=6, drift=drift).task([60] * 6, mix)
    assert model_of(baseline_of(features)).decided.unknown.float().mean() <= 0.02


def test_the_automation_table_holds_the_true_precision_and_share():
    features, truth, _ = open_task(1, 80)
    baseline = baseline_of(features)
    decided = model_of(baseline).decided
    table = report_on(baseline).automation
    assert len(table) > 5
    for row in table:
        passes = decided.confidence >= row.threshold
        precision = float((decided.label == truth)[passes].float().mean())
        assert row.share == pytest.approx(float(passes.float().mean()))
        assert row.precision.low <= precision <= row.precision.high


def test_the_report_counts_every_repeat_of_an_item():
    features, truth = World(0, apart=9, drift=1).task([60] * 6, [20] * 6)
    rows = [*range(len(truth)), *[int(torch.where(truth == 2)[0][0])] * len(truth)]
    report = report_on(baseline_of(features), rows=rows)
    assert report.class_mix["xxx"] == pytest.approx(7 / 12, abs=0.01)
    assert sum(report.confidence_histogram) == len(rows)
