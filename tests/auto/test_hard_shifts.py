from dataclasses import replace

import pytest
import torch

from adaptd.errors import TrainingFailed
from adaptd_worker.auto.selection import fit_auto
from tests.assessment.shifts import World, accuracy, adapt, baseline_of, report_on, view_of


def two_views(**shift):
    """The same items through two backbones, each of which the shift moves in its own way."""
    tasks = [World(seed, **shift).task([60] * 6, [60] * 6) for seed in (0, 1)]
    return tasks[0][0], tasks[1][0], tasks[0][1]


def test_an_easy_shift_asks_for_no_second_backbone_and_no_labels():
    features, _ = World(0, apart=7, drift=1).task([60] * 6, [60] * 6)
    baseline = baseline_of(features, lambda: pytest.fail("It asked for a second opinion."))
    assert not report_on(baseline).needs_labels


def test_a_model_that_is_lost_says_so_in_its_first_line():
    first, second, _ = two_views(apart=4, drift=0)
    first.target.copy_(2 * World(2).noise(360))
    second.target.copy_(2 * World(3).noise(360))
    baseline = baseline_of(first, lambda: view_of(second))
    selection = fit_auto(baseline, None)
    report = report_on(baseline, selection)
    assert report.needs_labels
    assert report.reason.startswith("Label a sample before you use this model")
    assert report.estimated_accuracy.value < 0.45
    assert report.estimated_accuracy.low <= 1 / 6 + 0.03


def test_a_shift_that_drives_both_backbones_to_one_class_is_undone_by_moving_the_mean():
    first, second, truth = two_views(apart=3, drift=0)
    for view, label in ((first, 0), (second, 1)):
        view.target.add_(3 * view.source[view.labels == label].mean(0))
    baseline = baseline_of(first, lambda: view_of(second))
    fitted = fit_auto(baseline, None).fitted
    assert fitted.name == "moved_mean"
    assert accuracy(baseline.fitted, first.target, truth) < 0.3
    assert accuracy(fitted, first.target, truth) > 0.8


def test_a_changed_mix_on_which_both_agree_does_not_move_the_mean():
    mix = [330, 10, 5, 5, 5, 5]
    (first, truth), (second, _) = (World(s, apart=3, drift=0).task([60] * 6, mix) for s in (0, 1))
    baseline = baseline_of(first, lambda: view_of(second))
    fitted = fit_auto(baseline, None).fitted
    assert fitted.name != "moved_mean"
    assert accuracy(fitted, first.target, truth) >= accuracy(baseline.fitted, first.target, truth)


def test_a_hard_shift_that_no_second_backbone_can_check_needs_labels():
    features, _ = World(0, apart=3, drift=1).task([60] * 6, [60] * 6)
    checked, unchecked = baseline_of(features), baseline_of(features, lambda: None)
    assert unchecked.is_hard
    assert not report_on(checked).needs_labels
    assert report_on(unchecked).needs_labels


def test_a_second_backbone_that_is_poor_at_the_task_and_disagrees_vouches_for_nothing():
    features, _ = World(0, apart=3, drift=1).task([60] * 6, [60] * 6)
    poor, _ = World(1, apart=1.5).task([60] * 6, [60] * 6)
    poor.target.copy_(World(2).noise(360))
    assert report_on(baseline_of(features, lambda: view_of(poor))).needs_labels


def test_a_target_of_one_label_is_doubted_but_not_given_up():
    report = report_on(baseline_of(World(0, apart=9, drift=0).task([60] * 6, [200])[0]))
    assert report.needs_labels
    assert report.estimated_accuracy.value > 0.5


def diverge():
    raise TrainingFailed("The loss is not finite.", code="diverged")


@pytest.mark.parametrize(
    ("tune", "cause"), [(diverge, "diverged"), (lambda: torch.empty(2**50), "ran out of memory")]
)
def test_a_candidate_that_fails_is_dropped(tune, cause):
    features, _ = World(0).task([60] * 6, [60] * 6)
    (_, frozen), (_, survived) = adapt(features), adapt(features, tune)
    assert torch.equal(survived.fitted.target_logits, frozen.fitted.target_logits)
    assert cause in survived.findings[-1]


def test_two_classes_do_not_snap_to_a_cleaner_split_of_the_target():
    world = World(0, classes=2, apart=1.3, drift=0)
    features, truth = world.task([150, 150], [150, 150])
    # Half of each class comes from another camera, which shifts it towards one class.
    camera = world.noise(1) + world.means[0] - world.means[1]
    features.target.add_(camera * (torch.arange(300) % 2 * 2 - 1)[:, None])
    baseline = baseline_of(features)
    snapped = baseline.blender.self_train().model.logits(features.target).argmax(1)
    selection = fit_auto(baseline, None)
    assert (snapped == truth).float().mean() < accuracy(
        baseline.fitted, features.target, truth
    ) - 0.1
    assert selection.fitted.name == "source_only"
    assert "may be about something else" in selection.findings[0]


def test_self_training_parts_classes_that_the_blend_alone_would_merge(monkeypatch):
    world = World(2, classes=4, apart=7, drift=0)
    aside = 8 * torch.nn.functional.normalize(world.noise(2))
    world.moved[2:] = world.means[2:].lerp(world.means[:2], 0.5) + aside
    features, truth = world.task([60] * 4, [60] * 4)
    baseline = replace(baseline_of(features), is_hard=True)
    selection = fit_auto(baseline, None)
    assert accuracy(selection.fitted, features.target, truth) > 0.9
    assert "self_training" in [candidate.method for candidate in selection.candidates]
    monkeypatch.setattr("adaptd_worker.auto.selection.self_trained", lambda _: None)
    assert accuracy(fit_auto(baseline, None).fitted, features.target, truth) < 0.8


@pytest.mark.parametrize("seed", [1, 2])
def test_a_class_that_moved_towards_another_is_not_taken_for_absent(seed):
    world = World(seed, classes=4, apart=6, drift=0)
    aside = 4 * torch.nn.functional.normalize(world.noise(2))
    world.moved[2:] = world.means[2:].lerp(world.means[:2], 0.45) + aside
    features, truth = world.task([60] * 4, [60] * 4)
    baseline = baseline_of(features)
    assert baseline.blender.graph.agreement(baseline.blender.labels) > 0.8 and baseline.is_hard
    assert accuracy(fit_auto(baseline, None).fitted, features.target, truth) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_classes_that_are_absent_do_not_make_a_shift_hard(seed):
    features, _ = World(seed, apart=4.5, drift=1).task([60] * 6, [150, 150])
    assert not baseline_of(features).blender.may_merge_classes


def test_self_training_brings_back_no_class_that_the_target_lacks():
    features, truth = World(0, apart=4, drift=1.5).task([60] * 6, [150, 150])
    fitted = fit_auto(replace(baseline_of(features), is_hard=True), None).fitted
    assert accuracy(fitted, features.target, truth) > 0.97
