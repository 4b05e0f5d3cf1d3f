"""Runs the first steps of each `recipe: "paper"`, at its own input size, as a check that it trains.

Nothing but the number of steps, the data and, if asked, the batch size is cut down.
"""

import argparse
import time

from adaptd.catalog.methods import METHODS
from benchmarks.papers.trials import Bench, Figures, Pair, Trial, request_for
from benchmarks.results import print_table

TASKS = {"image": "office31/dslr-webcam/full", "text": "reviews/books-kitchen/full"}
_ITEMS = 32


def _timed(trial: Trial) -> Figures:
    before = [weights.detach().clone() for weights in trial.task.network.tail.parameters()]
    started = time.process_time()
    trial.train()
    seconds = time.process_time() - started
    after = trial.task.network.tail.parameters()
    moved = sum(not old.equal(new) for old, new in zip(before, after, strict=True))
    return {"training_seconds": seconds, "tensors": len(before), "moved": moved}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2, help="in each stage")
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--vit", help="a backbone for CDTrans, in place of the paper's")
    bench, arguments = Bench.from_arguments(parser)
    rows = []
    for method in METHODS.values():
        for modality, recipe in method.paper_recipes.items():
            [whole] = bench.pairs(TASKS[modality])
            source = whole.source[:: len(whole.source) // _ITEMS]
            classes = {item.label for item in source}
            target = [item for item in whole.target if item.label in classes]
            pair = Pair(f"{whole.name} cut", source, target[:: len(target) // _ITEMS])
            params = {name: 1 for name in ("epochs", "source_epochs") if name in recipe.params}
            params["steps_per_epoch"] = arguments.steps
            params["batch_size"] = arguments.batch_size or recipe.params["batch_size"]
            backbone = arguments.vit if method.needs_vision_transformer else None
            job = request_for(pair, method.name, recipe="paper", backbone=backbone, params=params)
            found = bench.measure(pair, job, _timed)
            moved = f"{found['moved']} of {found['tensors']}"
            rows.append((method.name, job.backbone, moved, found["training_seconds"]))
    print_table(("recipe", "backbone", "backbone tensors that moved", "CPU seconds"), rows)


if __name__ == "__main__":
    main()
