"""With its defaults each method beats source-only on seeded shifts, thanks to its own terms."""

from functools import cache

import pytest

from adaptd.catalog.methods import METHODS
from tests.methods import synthetic

GAIN = 0.05
SEEDS = [0, 1, pytest.param(2, marks=pytest.mark.exhaustive)]
# Moka-ADA's default adversary is weak on purpose: a stronger one did harm on reviews.
ADAPTING = [name for name in synthetic.TRAINED if name not in ("source_only", "moka_ada")]
STRONG_ADVERSARY = {"adaptation_rate": 1, "discriminator_clamp": 0.1}


def shift_for(method):
    # AFN gives each domain its own batch statistics, which alone would undo the first shift.
    is_afn = method in ("safn", "hafn")
    return synthetic.scattered_clusters if is_afn else synthetic.shifted_clusters


def zeroed(method):
    return {name: 0 for name in METHODS[method].options.model_fields if name.endswith("_weight")}


@cache
def accuracy(method, make_shift, seed, **params):
    shift = make_shift(seed)
    return synthetic.accuracy(synthetic.train(method, synthetic.make(method, shift, params)), shift)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", ADAPTING)
def test_the_defaults_beat_source_only(method, seed):
    shift = shift_for(method)
    assert accuracy(method, shift, seed) > accuracy("source_only", shift, seed) + GAIN


@pytest.mark.parametrize("method", ADAPTING)
def test_the_gain_goes_with_the_adaptation_terms(method):
    shift = shift_for(method)
    assert accuracy(method, shift, 0) > accuracy(method, shift, 0, **zeroed(method)) + GAIN


def test_moka_ada_does_no_harm_by_default_and_gains_with_a_strong_adversary():
    shift = synthetic.shifted_clusters
    plain = accuracy("source_only", shift, 0)
    assert accuracy("moka_ada", shift, 0) >= plain
    without_terms = accuracy("moka_ada", shift, 0, **STRONG_ADVERSARY, **zeroed("moka_ada"))
    assert accuracy("moka_ada", shift, 0, **STRONG_ADVERSARY) > max(plain, without_terms) + GAIN


def test_self_training_from_a_random_head_learns_the_source_before_it_trusts_itself():
    params = {"neck": "bottleneck", "learning_rate": 3e-3}
    assert accuracy("self_training", synthetic.scattered_clusters, 1, **params) > 0.9
