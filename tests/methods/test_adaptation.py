"""On a seeded shift each method beats source-only, and owes that to its adaptation terms."""

from functools import cache

import pytest

from adaptd.catalog.methods import METHODS
from tests.methods import synthetic

SHIFT = synthetic.shifted_clusters()
PARAMS = {"epochs": 6, "steps_per_epoch": 30, "batch_size": 32, "neck_width": 64}
GAIN = 0.05


@cache
def source_only(blocks):
    task = synthetic.make("source_only", SHIFT, PARAMS, blocks=blocks)
    return synthetic.accuracy(synthetic.train("source_only", task), SHIFT)


def gain(method, params):
    task = synthetic.train(method, synthetic.make(method, SHIFT, PARAMS | params))
    return synthetic.accuracy(task, SHIFT) - source_only(METHODS[method].min_blocks)


@pytest.mark.parametrize("method", [name for name in synthetic.TRAINED if name != "source_only"])
def test_beats_source_only_unless_its_terms_are_zeroed(method):
    zeroed = {name: 0 for name in METHODS[method].options.model_fields if name.endswith("_weight")}
    assert gain(method, {}) > GAIN > gain(method, zeroed)
