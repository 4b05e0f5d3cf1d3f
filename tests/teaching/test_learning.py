from dataclasses import replace

import pytest
import torch

from adaptd.schemas.measured import Interval
from adaptd_worker.assessment.calibrated import Calibrated, decide
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.teaching.choosing import choose
from adaptd_worker.teaching.learning import Lesson, _regress, beliefs_of, learn
from adaptd_worker.teaching.space import Space
from tests.assessment.shifts import CONFIG, World, baseline_of

NOTHING = torch.zeros(0, dtype=torch.long)


def untaught_on(features):
    baseline = baseline_of(features)
    model = Calibrated.of(fit_auto(baseline, None), baseline)
    return model, Space(model.pooled, CONFIG.teaching)


def two_rounds(model, space, truth, classes):
    rows, current = NOTHING, model
    for _ in range(2):
        beliefs = beliefs_of(current.decided, len(classes))
        rows = torch.cat([rows, torch.tensor(choose(space, beliefs, rows, len(truth))[:25])])
        lesson = Lesson(classes, model.pooled, rows, truth[rows])
        current = learn(model, lesson, space, CONFIG.estimate).model
    return current, rows


def share_right(decided, truth, classes):
    return float((decided.label.masked_fill(decided.unknown, classes) == truth).float().mean())


@pytest.mark.parametrize("seed", range(3))
def test_fifty_labels_mend_classes_that_have_changed_places(seed):
    world = World(seed, apart=6, drift=1)
    world.moved = world.moved.roll(1, 0)
    features, truth = world.task([60] * 6, [60] * 6)
    model, space = untaught_on(features)
    taught, rows = two_rounds(model, space, truth, model.classes)
    later, later_truth = world.draw(world.moved, [60] * 6)
    assert len(set(rows.tolist())) == 50
    assert share_right(model.decided, truth, 6) < 0.1
    assert share_right(decide(taught.decision, later), later_truth, 6) > 0.9


def test_labels_add_a_class_and_teach_that_another_is_none():
    world = World(0, classes=6, apart=6, drift=1)
    features, truth = world.task([60] * 4, [60] * 6)
    model, space = untaught_on(replace(features, classes=world.classes[:4]))
    taught, _ = two_rounds(model, space, truth, world.classes[:5])
    later, later_truth = world.draw(world.moved, [60] * 6)
    assert share_right(decide(taught.decision, later), later_truth, 5) > 0.93


def test_the_first_choices_cover_a_small_class():
    features, truth = World(0, apart=7, drift=1).task([60] * 6, [200, 120, 70, 45, 30, 20])
    model, space = untaught_on(features)
    chosen = choose(space, beliefs_of(model.decided, 6), NOTHING, len(truth))
    assert len(truth[chosen[:25]].unique()) == 6


def test_a_left_out_score_is_that_of_a_fit_without_the_label():
    features, truth = World(0, apart=3).task([20] * 6, [20] * 6)
    model, space = untaught_on(features)
    prior, rows = beliefs_of(model.decided, 6), torch.arange(0, 120, 7)
    _, left_out = _regress(prior, Lesson(model.classes, model.pooled, rows, truth[rows]), space)
    for row, expected in zip(rows, left_out, strict=True):
        rest = rows[rows != row]
        scores, _ = _regress(prior, Lesson(model.classes, model.pooled, rest, truth[rest]), space)
        assert torch.allclose(scores[row], expected, atol=1e-3)


def test_labels_that_are_noise_do_not_measure_as_learned():
    features, _ = World(0).task([60] * 6, [60] * 6)
    model, space = untaught_on(features)
    rows, noise = torch.arange(0, 360, 3), torch.randint(6, (120,), generator=World(1).random)
    lesson = Lesson(model.classes, model.pooled, rows, noise)
    taught = learn(model, lesson, space, CONFIG.estimate)
    assert (taught.held_out.label == noise).float().mean() < 0.3
    assert taught.model.known_accuracy.value < 0.4


@pytest.mark.parametrize("is_alike", [True, False])
def test_labels_from_an_earlier_target_vouch_only_for_one_like_it(is_alike):
    world = World(0, apart=6, drift=1)
    features, _ = world.task([60] * 6, [100] * 6)
    earlier, labels = world.draw(world.moved if is_alike else World(1, apart=6).moved, [15] * 6)
    model, _ = untaught_on(features)
    model = replace(model, known_accuracy=Interval(value=0.5, low=0.3, high=0.7))
    pooled = torch.cat([model.pooled, earlier])
    lesson = Lesson(model.classes, pooled, torch.arange(600, 690), labels, from_elsewhere=90)
    taught = learn(model, lesson, Space(pooled, CONFIG.teaching), CONFIG.estimate).model
    assert (taught.known_accuracy.low > 0.6) == is_alike
