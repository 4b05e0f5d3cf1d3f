import numpy as np
import pytest

from adaptd.measurement.sampling import labelled_head, random_order, teaching_order

ORDER = random_order("ds_1", np.ones(1000, dtype=bool))


def test_the_order_never_changes():
    usable = np.array([True, True, False, True, True, True])
    assert random_order("ds_1", usable).tolist() == [0, 3, 1, 5, 4]


@pytest.mark.parametrize("skipped", [[], [0], [3, 4, 20], [38]])
def test_a_few_items_may_be_skipped(skipped):
    labelled = np.delete(ORDER[:40], skipped)
    assert labelled_head(ORDER, labelled).tolist() == labelled.tolist()


def test_labelling_only_the_easy_half_measures_next_to_nothing():
    assert len(labelled_head(ORDER, ORDER[:100:2])) <= 4


@pytest.mark.parametrize(("size", "chosen"), [(1000, 50), (150, 50), (1000, 700)])
def test_chosen_items_stay_out_of_the_sample(size, chosen):
    random, order = np.random.default_rng(0), np.arange(size)
    alone, beside = [], []
    for _ in range(200):
        picked = random.choice(size, chosen, replace=False)
        alone.append(len(labelled_head(order, picked)))
        beside.append(len(labelled_head(order, np.union1d(picked, order[:40]))))
    assert np.mean(np.array(alone) > 0) <= 0.02
    # The next items of the order are part of the sample when they happen to have labels.
    assert min(beside) >= 40 and np.median(beside) <= 40 + 6 * chosen / size


def test_teaching_falls_back_on_low_confidence():
    rank = np.array([np.nan, 1, np.nan, 0, np.nan, 2])
    confidence = np.array([0.6, 0.9, 0.3, 0.8, np.nan, 0.1])
    assert teaching_order(rank, confidence, np.array([5])).tolist() == [3, 1, 2, 0]
