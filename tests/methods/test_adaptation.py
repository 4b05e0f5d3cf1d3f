"""On a seeded shift each method beats source-only, and owes that to its adaptation terms."""

import pytest

from adaptd.catalog.methods import METHODS
from tests.methods import synthetic

GAIN = 0.05
# A hundred small steps need a higher rate than the defaults', and a quicker adversary.
QUICK = {"steps_per_epoch": 25, "batch_size": 32, "neck_width": 64, "learning_rate": 3e-3}
ADVERSARIAL = {"epochs": 6, "learning_rate": 1e-3, "ramp_steps": 10, "discriminator_width": 64}
OWN = {
    "dann": ADVERSARIAL,
    "cdan": ADVERSARIAL,
    "moka_ada": {"adaptation_rate": 1, "discriminator_clamp": 0.1, "discriminator_width": 64},
}


@pytest.mark.parametrize("method", [name for name in synthetic.TRAINED if name != "source_only"])
def test_beats_source_only_unless_its_terms_are_zeroed(method):
    # AFN gives each domain its own batch statistics, which alone would undo the first shift.
    is_afn = method in ("safn", "hafn")
    shift = synthetic.scattered_clusters() if is_afn else synthetic.shifted_clusters()
    params = METHODS[method].options(**{"epochs": 4} | QUICK | OWN.get(method, {})).model_dump()

    def accuracy(name, params):
        task = synthetic.make(name, shift, params, blocks=METHODS[method].min_blocks)
        return synthetic.accuracy(synthetic.train(name, task), shift)

    shared = {name: params[name] for name in METHODS["source_only"].options.model_fields}
    shared["epochs"] += params.get("source_epochs", 0)
    zeroed = params | {name: 0 for name in params if name.endswith("_weight")}
    best_without = max(accuracy("source_only", shared), accuracy(method, zeroed))
    assert accuracy(method, params) > best_without + GAIN
