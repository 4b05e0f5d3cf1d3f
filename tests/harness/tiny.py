"""Jobs that take well under a second, on a random BERT that knows twelve words."""

import random
from pathlib import Path

from tests.harness.samples import table

SETTINGS = {"backbone_dir": Path(__file__).parents[1] / "models" / "bundle_format_1"}
JOB = {"backbone": "backbone", "method": "safn", "params": {"epochs": 3, "steps_per_epoch": 2}}
AUTO_JOB = {"backbone": "backbone", "method": "auto"}

_WORDS = {
    "food": ["soup", "bread", "cheese", "pasta", "salad", "cake"],
    "sport": ["tennis", "football", "rowing", "hockey", "cricket", "boxing"],
}


def texts(seed, count=24):
    """A labelled upload. Those of different seeds share no text."""
    choose = random.Random(seed).choices
    labels = list(_WORDS) * (count // 2)
    return table([(" ".join([*choose(_WORDS[label], k=8), f"s{seed}"]), label) for label in labels])
