from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

from adaptd.models.parts import Segment
from adaptd_worker.linear.names import name_prompts
from tests.assessment.shifts import World, accuracy, adapt

MIXES = {"even": [80] * 6, "skewed": [200, 120, 70, 45, 30, 20], "partial": [150, 150, 0, 0, 0, 0]}


@pytest.mark.parametrize("mix", MIXES)
def test_it_removes_errors_on_target_items_that_it_never_saw(mix):
    errors = torch.zeros(2)
    for seed in range(5):
        world = World(seed)
        control, choice = adapt(world.task([60] * 6, MIXES[mix])[0])
        unseen = world.draw(world.moved, MIXES[mix])
        before, after = (1 - accuracy(model, *unseen) for model in (control, choice.fitted))
        assert choice.is_adapted
        assert after <= before + 0.01
        errors += torch.tensor([before, after])
    assert errors[1] < errors[0] / 2


def test_it_follows_a_changed_mix_of_overlapping_classes():
    features, truth = World(0, classes=2, apart=2.0, drift=0).task([500, 500], [1000, 100])
    control, choice = adapt(features)
    before, after = (accuracy(m, features.target, truth) for m in (control, choice.fitted))
    assert after > before + 0.02


@pytest.mark.parametrize(
    ("world", "source", "target", "why"),
    [
        (World(0, classes=60, apart=2.5, drift=1), [1] * 60, [10] * 60, "different labels"),
        (World(0), [60] * 6, [3] * 6, "fewer than 30"),
        (World(0), [60] * 6, [1], "fewer than 30"),
    ],
)
def test_weak_evidence_keeps_the_control_and_says_why(world, source, target, why):
    features, _ = world.task(source, target)
    control, choice = adapt(features)
    assert not choice.is_adapted
    assert why in " ".join(choice.findings)
    assert [each.method for each in choice.candidates if each.chosen] == ["source_only"]
    assert torch.equal(choice.fitted.target_logits, control.target_logits)


def test_telling_names_help_and_arbitrary_ones_change_nothing():
    world = World(1, classes=20, drift=1.5)
    features, truth = world.task([1] * 20, [1] * 20)
    telling, arbitrary = (F.normalize(each)[None] for each in (world.means, world.noise(20)))
    without, helped, unmoved = (
        adapt(replace(features, names=names))[1] for names in (None, telling, arbitrary)
    )
    assert torch.equal(unmoved.fitted.target_logits, without.fitted.target_logits)
    assert "class names" in " ".join(helped.findings)
    before, after = (accuracy(each.fitted, features.target, truth) for each in (without, helped))
    assert after > before + 0.1


def test_a_target_past_the_sample_size_is_adapted_and_scored_whole():
    features, truth = World(0).task([1500] * 6, [1500] * 6)
    control, choice = adapt(features)
    assert len(choice.judges.blender.rows) < len(truth) == len(choice.fitted.target_labels)
    before, after = (accuracy(m, features.target, truth) for m in (control, choice.fitted))
    assert after > before


def test_codes_are_never_taken_for_names():
    assert name_prompts(["c1", "c17"]) == []
    assert ["1", "17"] in name_prompts(["1", "17"])
    assert ["desk lamp", "mug"] in name_prompts(["Desk_Lamp", "mug"])


@pytest.mark.parametrize("target", [[300, 300], [10, 1000]])
def test_a_class_that_is_rare_in_the_source_is_still_found(target):
    features, truth = World(1, classes=2, drift=0.5).task([3, 1000], target)
    assert accuracy(adapt(features)[1].fitted, features.target, truth) > 0.95


def test_tuned_features_are_kept_only_if_they_change_no_more_than_may_be_wrong():
    world = World(0, classes=2, apart=2.5, drift=0.5)
    features, truth = world.task([300, 300], [300, 300])
    _, frozen = adapt(features)

    def tuned_towards(target_labels):
        source = features.source + 2 * world.means[features.labels]
        target = features.target + 2 * (world.means[target_labels])
        tuned = replace(features, source=source, target=target)
        return adapt(features, lambda: (Segment(), tuned))[1]

    better, worse = tuned_towards(truth), tuned_towards(1 - truth)
    assert [each.method for each in better.candidates if each.chosen] == ["tuned_blocks"]
    assert (better.fitted.target_logits.argmax(1) == truth).all()
    assert [each.method for each in worse.candidates if each.chosen] == ["blend"]
    assert "undone" in worse.findings[-1]
    assert torch.equal(worse.fitted.target_logits, frozen.fitted.target_logits)
