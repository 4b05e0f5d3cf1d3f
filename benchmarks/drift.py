"""How often drift is moderate or large on batches of 200, beside Evidently's embedding drift.

In each of five rounds a model is adapted, through the service, to a random half of a target. Where
there are over two classes, each round leaves out another. Batches are drawn from the other half,
and tallied as a bulk prediction would tally them.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from adaptd.measurement.drift import drift
from adaptd_worker.assessment.answers import tally
from benchmarks.results import print_table
from benchmarks.session import Session, session
from benchmarks.tasks import Item, add_runs_argument, read_domain

BATCH, NEW_ITEMS = 200, 40
ROUNDS, RESAMPLES, EVIDENTLY_RESAMPLES = 5, 40, 4  # of each kind, in a round
CAUSES = ("content", "class_mix", "evidently")

Pools = dict[str, list[Item]]


def cases(data: Path, field: Path, traffic: Path) -> dict[str, tuple[Path, list[Path], Path]]:
    """The source, the target's files and another domain."""
    in_data = {
        "office31": ("webcam.zip", "amazon.zip", "webcam.zip"),
        "pacs": ("photo.zip", "sketch.zip", "cartoon.zip"),
        "digits": ("mnist.zip", "usps.zip", "mnist.zip"),
        "news": ("french.csv", "english.csv", "french.csv"),
        "reviews": ("books.csv", "kitchen.csv", "dvd.csv"),
    }
    clinc, hwu = field / "intents/clinc.csv", field / "intents/hwu.csv"
    return {"intents": (clinc, [hwu, *sorted(traffic.glob("*.csv"))], clinc)} | {
        name: (data / name / source, [data / name / target], data / name / other)
        for name, (source, target, other) in in_data.items()
    }


def split(source: list[Item], target: list[Item], other: list[Item], seed: int) -> Pools:
    classes = {item.label for item in source}
    distinct = list({item.content: item for item in target if item.label in classes}.values())
    counts = Counter(item.label for item in distinct)
    large = sorted(label for label in counts if counts[label] >= NEW_ITEMS)
    new_class = large[seed * len(large) // ROUNDS] if len(classes) > 2 else None
    random.Random(seed).shuffle(distinct)
    known = [item for item in distinct if item.label != new_class]
    return {
        "source": [item for item in source if item.label != new_class],
        "target": known[::2],
        "same": known[1::2],
        "new": [item for item in distinct if item.label == new_class],
        "other": [item for item in other if item.label != new_class],
    }


def kinds_of_batch(pools: Pools, rows: list[int]) -> dict[str, Callable[[], np.ndarray]]:
    """`rows` are those of the pools same, new and other, in that order."""
    same, new, other = np.split(rows, np.cumsum([len(pools["same"]), len(pools["new"])]))
    classes = sorted({item.label for item in pools["same"]})
    weights = np.array([10.0 if classes.index(item.label) % 2 else 1 for item in pools["same"]])
    draw = np.random.default_rng(0).choice
    kinds = {
        "unchanged": lambda: draw(same, BATCH, False),
        "class mix": lambda: draw(same, BATCH, False, weights / weights.sum()),
        "another domain": lambda: draw(other, BATCH, False),
    }
    if len(new):
        kinds["a fifth new"] = lambda: np.r_[
            draw(same, BATCH - NEW_ITEMS, False), draw(new, NEW_ITEMS, False)
        ]
    return kinds


def run_round(
    service: Session, pools: Pools, backbone: str | None, with_peer: bool
) -> Iterator[tuple[str, str, bool]]:
    """The kind of batch, a cause, and whether that was found."""
    job = service.adapt(pools["source"], pools["target"], backbone=backbone, trainable_blocks=0)
    later = service.upload(pools["same"] + pools["new"] + pools["other"])
    model = service.stored_model(job.model_id, later)
    reference = service.stored_model(job.model_id, job.target_id).pooled.numpy()
    for kind, batch in kinds_of_batch(pools, model.answers.target.rows).items():
        for _ in range(RESAMPLES):
            decided = model.answers.decided.take(torch.tensor(batch()))
            counts = tally(decided, model.manifest.labels, torch.ones(BATCH))
            change = drift(counts, model.manifest.reference)
            for cause in CAUSES[:2]:
                yield kind, cause, change.level in ("moderate", "large") and change.cause == cause
        for _ in range(EVIDENTLY_RESAMPLES * with_peer):
            yield kind, "evidently", evidently(reference, model.pooled[batch()].numpy())
    service.clear()


def evidently(reference: np.ndarray, batch: np.ndarray) -> bool:
    """Its default for embeddings, a domain classifier, without the slow bootstrap of its limit."""
    from evidently.legacy.metrics.data_drift.embedding_drift_methods import model

    return bool(model(bootstrap=False)(pd.DataFrame(batch), pd.DataFrame(reference))[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("data", "field", "traffic"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--sets", nargs="+", help="such as pacs or intents; all by default")
    parser.add_argument("--backbone", help="the default one unless given")
    parser.add_argument("--evidently", action="store_true")
    add_runs_argument(parser)
    arguments = parser.parse_args()
    files = cases(arguments.data, arguments.field, arguments.traffic)
    found: dict[tuple[str, str], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    with session(arguments.runs) as service:
        for name in arguments.sets or files:
            source, targets, other = files[name]
            target = [item for file in targets for item in read_domain(file)]
            for seed in range(ROUNDS):
                pools = split(read_domain(source), target, read_domain(other), seed)
                answers = run_round(service, pools, arguments.backbone, arguments.evidently)
                for kind, cause, is_found in answers:
                    found[name, kind][cause].append(is_found)
    print_table(
        ("set", "batch", "% content", "% class mix", "% by Evidently"),
        (
            (*key, *(100 * np.mean(by[cause]) if by[cause] else "" for cause in CAUSES))
            for key, by in found.items()
        ),
    )


if __name__ == "__main__":
    main()
