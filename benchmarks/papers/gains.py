"""Named methods against the control, as means over each set and form of some tasks."""

import argparse
import json
from collections import defaultdict
from statistics import mean

from benchmarks.papers.trials import Bench, request_for
from benchmarks.results import print_table
from benchmarks.tasks import depth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", required=True, help="such as 'office31/*/full'")
    parser.add_argument("--methods", nargs="+", required=True)
    parser.add_argument("--backbone", help="the default one for images or English unless given")
    parser.add_argument("--trainable-blocks", type=depth)
    parser.add_argument("--params", type=json.loads, default={}, help="as JSON")
    parser.add_argument("--seed", type=int, default=0)
    bench, arguments = Bench.from_arguments(parser)
    names = ("backbone", "trainable_blocks", "params", "seed")
    fields = {name: getattr(arguments, name) for name in names}
    pairs, rows = bench.pairs(*arguments.tasks), []
    for method in arguments.methods:
        gains = defaultdict(list)
        for pair in pairs:
            request = request_for(pair, method, **fields)
            gain = bench.measure(pair, request)["accuracy"] - bench.control(pair, request)
            folder, _, form = pair.name.split("/")
            gains[f"{folder} {form}"].append(gain)
        every = [gain for group in gains.values() for gain in group]
        rows.append((method, *map(mean, gains.values()), mean(every), min(every)))
    print_table(("gain over the control", *gains, "mean", "worst"), rows)


if __name__ == "__main__":
    main()
