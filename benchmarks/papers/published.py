"""Each paper's recipe on its own kind of backbone, against source-only with the same schedule.

Recipes are cut until they fit a CPU: early blocks are frozen, which rules out augmentation, and
long schedules are shortened. The last step's weights are scored.
"""

import argparse
import json
from dataclasses import dataclass, field
from typing import Any

from adaptd.catalog.backbones import BERT_BASE, RESNET_50
from adaptd.catalog.methods import METHODS
from adaptd.catalog.request import JobRequest
from benchmarks.papers.trials import Bench, Pair, matched_source_only, request_for, stage_by_stage
from benchmarks.results import print_table

Params = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    tasks: tuple[str, ...]
    backbone: str
    blocks: int
    cuts: Params
    every: int = 1  # item


@dataclass(frozen=True)
class Run:
    setting: Setting
    method: str
    cuts: Params
    recipe: str = "paper"
    # What is run beside it: by name, a method and the options that differ.
    checks: dict[str, tuple[str, Params]] = field(default_factory=dict)


_WEBCAM = ("office31/amazon-webcam/full",)
_REVIEWS = ("reviews/books-kitchen/full", "reviews/electronics-dvd/full")
# 25 steps of 32 are one pass over webcam.
RESNET = Setting(_WEBCAM, RESNET_50, 0, {"augment": False, "steps_per_epoch": 25})
DEIT = Setting(_WEBCAM, "timm/deit_small_patch16_224.fb_in1k", 1, RESNET.cuts)
BERT = Setting(_REVIEWS, BERT_BASE, 1, {"max_tokens": 128, "tokens_per_text": 16}, every=3)

_SELF_TRAINING: dict[str, tuple[str, Params]] = {"self-training": ("self_training", {})}
RUNS = {
    "safn": Run(RESNET, "safn", {}),
    "hafn": Run(RESNET, "hafn", {"source_epochs": 20}),
    "cst-images": Run(
        RESNET, "cst", {"epochs": 60, "fixmatch_weight": 0, "sam_radius": 0}, checks=_SELF_TRAINING
    ),
    "cst-images-default": Run(RESNET, "cst", {"epochs": 8}, "default", _SELF_TRAINING),
    "cdtrans": Run(
        DEIT, "cdtrans", {"source_epochs": 2, "epochs": 6, "pair_every": 2, "batch_size": 32}
    ),
    "cst-text": Run(BERT, "cst", {"epochs": 4, "steps_per_epoch": 24}),
    "moka_ada": Run(
        BERT,
        "moka_ada",
        {"batch_size": 16, "steps_per_epoch": 30},
        checks={"AAD": ("moka_ada", {"mmd_weight": 0})},
    ),
}


def requests_of(run: Run, pair: Pair, changes: Params, seed: int) -> dict[str, JobRequest]:
    setting = run.setting
    fields = {"backbone": setting.backbone, "trainable_blocks": setting.blocks, "seed": seed}
    params = setting.cuts | run.cuts | changes
    request = request_for(pair, run.method, recipe=run.recipe, params=params, **fields)
    requests = {"source-only": matched_source_only(request), run.method: request}
    for name, (method, own) in run.checks.items():
        known = METHODS[method].options.model_fields
        shared = {option: value for option, value in request.params.items() if option in known}
        requests[name] = request_for(pair, method, params=shared | own, **fields)
    return requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--params", type=json.loads, default={}, help="further changes, as JSON")
    parser.add_argument("--seed", type=int, default=0)
    bench, arguments = Bench.from_arguments(parser)
    rows = []
    for name in arguments.only:
        run = RUNS[name]
        for whole in bench.pairs(*run.setting.tasks):
            every = run.setting.every
            pair = Pair(whole.name, whole.source[::every], whole.target[::every])
            for trained, request in requests_of(
                run, pair, arguments.params, arguments.seed
            ).items():
                found = bench.measure(pair, request, stage_by_stage)
                figures = found.get("first_stage", ""), found["accuracy"], found["cpu_seconds"]
                rows.append((name, pair.name, trained, *figures))
    print_table(("run", "task", "trained", "first stage", "accuracy", "CPU seconds"), rows)


if __name__ == "__main__":
    main()
