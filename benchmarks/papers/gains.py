"""Methods against source-only with the same backbone, depth, head and steps."""

import argparse
import json
from statistics import mean

from adaptd.catalog.request import JobRequest
from benchmarks.papers.trials import Bench, Figures, Pair, Trial, matched_source_only, request_for
from benchmarks.results import print_table
from benchmarks.tasks import depth

COLUMNS = ("control", "source-only", "first stage", "method", "gain", "CPU seconds")


def stage_by_stage(trial: Trial) -> Figures:
    """Also scores what a method's stage on the source alone leaves."""
    scores: list[float] = []
    trial.train(lambda: scores.append(trial.accuracy()))
    return {"accuracy": scores[-1]} | ({"first_stage": scores[0]} if len(scores) > 1 else {})


def compare(bench: Bench, pair: Pair, request: JobRequest) -> list[float | None]:
    """A value for each of `COLUMNS`."""
    plain = bench.measure(pair, matched_source_only(request))["accuracy"]
    found = bench.measure(pair, request, stage_by_stage)
    return [
        bench.control(pair, request),
        plain,
        found.get("first_stage"),
        found["accuracy"],
        found["accuracy"] - plain,
        found["cpu_seconds"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", required=True, help="such as 'office31/*/full'")
    parser.add_argument("--methods", nargs="+", required=True)
    parser.add_argument("--backbone", required=True)
    parser.add_argument("--trainable-blocks", type=depth)
    parser.add_argument("--params", type=json.loads, default={}, help="as JSON")
    parser.add_argument("--seed", type=int, default=0)
    bench, arguments = Bench.from_arguments(parser)
    names = ("backbone", "trainable_blocks", "params", "seed")
    fields = {name: getattr(arguments, name) for name in names}
    pairs = bench.pairs(*arguments.tasks)
    for method in arguments.methods:
        rows = {
            pair.name: compare(bench, pair, request_for(pair, method, **fields)) for pair in pairs
        }
        columns = zip(*rows.values(), strict=True)
        rows["mean"] = [None if None in column else mean(column) for column in columns]
        print_table(
            (method, *COLUMNS),
            ((name, *("" if x is None else x for x in row)) for name, row in rows.items()),
        )


if __name__ == "__main__":
    main()
