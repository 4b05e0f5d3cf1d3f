"""How often drift is moderate or large on batches of 200, beside Evidently's embedding drift.

A model is adapted, through the service, to half of a target, without its last class where it has
more than two. Batches are drawn from the other half, and tallied as `/predict` would tally them.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from adaptd.measurement.drift import drift
from adaptd_worker.assessment.answers import tally
from benchmarks.results import print_table
from benchmarks.session import Session, session
from benchmarks.tasks import add_runs_argument, read_domain

BATCH, RESAMPLES, EVIDENTLY_RESAMPLES = 200, 200, 20
# Source, target and another domain.
CASES = (
    ("office31/webcam.zip", "office31/amazon.zip", "office31/dslr.zip"),
    ("pacs/photo.zip", "pacs/sketch.zip", "pacs/cartoon.zip"),
    ("digits/mnist.zip", "digits/usps.zip", "digits/mnist.zip"),
    ("news/french.csv", "news/english.csv", "news/french.csv"),
    ("reviews/books.csv", "reviews/kitchen.csv", "reviews/dvd.csv"),
)


def run_case(
    service: Session, data: Path, case: tuple[str, ...], backbone: str | None, with_peer: bool
) -> list[tuple]:
    source, target, other = (read_domain(data / file) for file in case)
    classes = sorted({item.label for item in source})
    new_class = classes.pop() if len(classes) > 2 else None
    distinct = list({item.content: item for item in target}.values())
    shuffled = random.Random(0).sample(distinct, len(distinct))
    known = [item for item in shuffled if item.label != new_class]
    pools = {
        "same": known[1::2],
        "new": [item for item in shuffled if item.label == new_class],
        "other": [item for item in other if item.label != new_class],
    }
    source = [item for item in source if item.label != new_class]
    job = service.adapt(source, known[::2], backbone=backbone, trainable_blocks=0)
    items = [item for pool in pools.values() for item in pool]
    model = service.stored_model(job.model_id, service.upload(items))
    rows = torch.tensor(model.answers.target.rows).split([len(pool) for pool in pools.values()])
    same, new, others = (each.numpy() for each in rows)
    weights = np.array([10.0 if classes.index(i.label) % 2 else 1 for i in pools["same"]])
    draw = np.random.default_rng(0).choice
    batches = {
        "unchanged": lambda: draw(same, BATCH, False),
        "class mix": lambda: draw(same, BATCH, False, weights / weights.sum()),
        "a fifth new": lambda: np.r_[
            draw(same, BATCH * 4 // 5, False), draw(new, BATCH // 5, False)
        ],
        "another domain": lambda: draw(others, BATCH, False),
    }
    reference = service.stored_model(job.model_id, job.target_id).pooled.numpy()
    table = []
    for kind, batch in batches.items():
        if kind == "a fifth new" and new_class is None:
            continue
        causes: Counter[str] = Counter()
        for _ in range(RESAMPLES):
            chosen = batch()
            decided = model.answers.decided.take(torch.tensor(chosen))
            counts = tally(decided, model.manifest.labels, torch.ones(BATCH))
            change = drift(counts, model.manifest.reference)
            causes[change.cause] += change.level in ("moderate", "large")
        peer = [
            evidently(reference, model.pooled[batch()].numpy())
            for _ in range(EVIDENTLY_RESAMPLES * with_peer)
        ]
        shares = (100 * causes[cause] / RESAMPLES for cause in ("content", "class_mix"))
        table.append((case[1], kind, *shares, 100 * np.mean(peer) if peer else ""))
    service.clear()
    return table


def evidently(reference: np.ndarray, batch: np.ndarray) -> bool:
    """Its default for embeddings, a domain classifier, without the slow bootstrap of its limit."""
    from evidently.legacy.metrics.data_drift.embedding_drift_methods import model

    return bool(model(bootstrap=False)(pd.DataFrame(batch), pd.DataFrame(reference))[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=[""], help="such as pacs; all by default")
    parser.add_argument("--backbone", help="the default one unless given")
    parser.add_argument("--evidently", action="store_true")
    add_runs_argument(parser)
    arguments = parser.parse_args()
    with session(arguments.runs) as service:
        rows = [
            row
            for case in CASES
            if case[0].startswith(tuple(arguments.sets))
            for row in run_case(
                service, arguments.data, case, arguments.backbone, arguments.evidently
            )
        ]
    print_table(("target", "batch", "% content", "% class mix", "% by Evidently"), rows)


if __name__ == "__main__":
    main()
