"""Each paper's central claim, tried on one task."""

import argparse
from functools import partial
from typing import Any

import torch

from adaptd_worker.methods.cdtrans import CrossDomain
from adaptd_worker.training.stage import Task
from benchmarks.papers.gains import stage_by_stage
from benchmarks.papers.trials import (
    Bench,
    Figures,
    Trial,
    matched_source_only,
    request_for,
    whole_job,
)
from benchmarks.results import print_table

IMAGES, TEXTS = "facebook/dinov2-small", "intfloat/e5-small-v2"


def cst(bench: Bench) -> None:
    """Cycle self-training against plain self-training, and against each of its halves."""
    [pair] = bench.pairs("office31/dslr-amazon/full")
    ask = partial(request_for, pair, backbone=IMAGES)
    requests = {
        "source-only": matched_source_only(ask("cst")),
        "self-training": ask("self_training"),
        "cycle loss alone": ask("cst", params={"entropy_weight": 0}),
        "entropy alone": ask("cst", params={"cycle_weight": 0}),
        "CST": ask("cst"),
    }
    rows = [(name, bench.measure(pair, job)["accuracy"]) for name, job in requests.items()]
    print_table((pair.name, "accuracy"), rows)


def _with_norms(trial: Trial) -> Figures:
    figures, task = whole_job(trial), trial.task
    return figures | {
        name: domain.predict(task.network).features.norm(dim=1).mean().item()
        for name, domain in (("source", task.source), ("target", task.target))
    }


def afn(bench: Bench) -> None:
    """Mean feature norms, under the paper's head: the adapter starts with all norms equal."""
    [pair] = bench.pairs("office31/dslr-amazon/full")
    params = {"neck": "bottleneck", "neck_width": 1000}
    ask = partial(request_for, pair, backbone=IMAGES)
    requests = {
        "source-only": matched_source_only(ask("safn", params=params)),
        "SAFN, no norm term": ask("safn", params=params | {"entropy_weight": 0, "norm_weight": 0}),
        "HAFN": ask("hafn", params=params),
        "SAFN": ask("safn", params=params | {"entropy_weight": 0}),
        "SAFN with entropy": ask("safn", params=params),
    }
    rows = []
    for name, request in requests.items():
        found = bench.measure(pair, request, _with_norms, "norms")
        rows.append((name, found["source"], found["target"], found["accuracy"]))
    print_table((pair.name, "source norm", "target norm", "accuracy"), rows)


class WrongPairs(CrossDomain):
    """Gives a share of the pairs a target item of another predicted class."""

    def __init__(self, task: Task[Any], share: float) -> None:
        super().__init__(task)
        self._share = share

    def before_epoch(self, epoch: int) -> None:
        super().before_epoch(epoch)
        random = torch.Generator().manual_seed(0)
        spoiled = torch.rand(len(self.pairs), generator=random) < self._share
        labels = self.task.labels.cpu()[self.pairs[spoiled, 0]]
        others = (labels[:, None] != self.pseudo_labels.cpu()).float()
        self.pairs[spoiled, 1] = torch.multinomial(others, 1, generator=random)[:, 0]


def _with_wrong_pairs(share: float, trial: Trial) -> Figures:
    trial.stages[-1] = WrongPairs(trial.task, share)
    return whole_job(trial)


def cdtrans(bench: Bench) -> None:
    """With and without learning from the cross-attention branch, as wrong pairs are added."""
    [pair] = bench.pairs("office31/amazon-webcam/full")
    ask = partial(request_for, pair, "cdtrans", backbone=IMAGES)
    requests, rows = (ask(), ask(params={"distillation_weight": 0})), []
    for share in (0.0, 0.4, 0.8):
        run, variant = partial(_with_wrong_pairs, share), f"{share:.0%} wrong"
        if not share:
            run, variant = stage_by_stage, ""
        found = (bench.measure(pair, request, run, variant)["accuracy"] for request in requests)
        rows.append((f"{share:.0%}", *found))
    print_table((f"wrong pairs, {pair.name}", "with cross-attention", "without"), rows)


def moka_ada(bench: Bench) -> None:
    """With and without the constraints on features (ISC) and on logits (FSC)."""
    [pair] = bench.pairs("reviews/books-electronics/full")
    ask = partial(request_for, pair, "moka_ada", backbone=TEXTS)
    variants: dict[str, dict[str, float]] = {
        "neither": {"mmd_weight": 0, "distillation_weight": 0},
        "ISC alone": {"distillation_weight": 0},
        "FSC alone": {"mmd_weight": 0},
        "both": {},
    }
    adversaries: tuple[dict[str, float], ...] = (
        {},
        {"adaptation_rate": 1, "discriminator_clamp": 0.1},
    )
    rows = []
    for name, params in variants.items():
        default, strong = (
            bench.measure(pair, ask(params=params | adversary), stage_by_stage)
            for adversary in adversaries
        )
        rows.append((name, default["first_stage"], default["accuracy"], strong["accuracy"]))
    print_table((f"constraints, {pair.name}", "first step", "default", "strong adversary"), rows)


def main() -> None:
    claims = {claim.__name__: claim for claim in (cst, afn, cdtrans, moka_ada)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", nargs="+", choices=claims, default=list(claims))
    bench, arguments = Bench.from_arguments(parser)
    for paper in arguments.papers:
        claims[paper](bench)


if __name__ == "__main__":
    main()
