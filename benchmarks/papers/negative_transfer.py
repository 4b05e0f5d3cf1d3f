"""The AFN paper's negative-transfer gaps on partial targets. Lower is better.

CNG = A_l − A_c, ONG = A_c − A_p and PNG = A_l − A_p. A_l is supervised training on a share of the
target's labels, A_c adaptation from the source cut down to the target's classes, and A_p adaptation
from the whole source. All three are scored on the target items that A_l has no label for.
"""

import argparse
import random
from statistics import mean

from adaptd.catalog.request import JobRequest
from benchmarks.papers.trials import Bench, Pair, matched_source_only, request_for
from benchmarks.results import print_table
from benchmarks.tasks import Item


def split(items: list[Item], share: float) -> tuple[list[Item], list[Item]]:
    """A random `share` of each class, at least one item, and the rest."""
    chosen: set[int] = set()
    for label in sorted({item.label for item in items}):
        rows = [row for row, item in enumerate(items) if item.label == label]
        chosen.update(random.Random(0).sample(rows, max(1, round(share * len(rows)))))
    rest = [item for row, item in enumerate(items) if row not in chosen]
    return [items[row] for row in sorted(chosen)], rest


def accuracies(bench: Bench, pair: Pair, request: JobRequest, share: float) -> list[float]:
    """A_l, A_c and A_p."""
    labelled, target = split(pair.target, share)
    classes = {item.label for item in pair.target}
    closed = [item for item in pair.source if item.label in classes]
    supervised = matched_source_only(request)
    runs = {"l": (labelled, supervised), "c": (closed, request), "p": (pair.source, request)}
    return [
        bench.measure(Pair(f"{pair.name} {share} A_{name}", source, target), job)["accuracy"]
        for name, (source, job) in runs.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=["office31/*/partial"])
    parser.add_argument("--methods", nargs="+", default=["hafn", "safn"])
    parser.add_argument("--backbone", default="facebook/dinov2-small")
    parser.add_argument("--labelled-share", type=float, default=0.1)
    bench, arguments = Bench.from_arguments(parser)
    pairs, share, rows = bench.pairs(*arguments.tasks), arguments.labelled_share, []
    requests = [request_for(pairs[0], m, backbone=arguments.backbone) for m in arguments.methods]
    for request in (matched_source_only(requests[-1]), *requests):
        found = [accuracies(bench, pair, request, share) for pair in pairs]
        supervised, closed, partial = map(mean, zip(*found, strict=True))
        gaps = supervised - closed, closed - partial, supervised - partial
        rows.append((request.method, supervised, closed, partial, *gaps))
    print_table(("method", "A_l", "A_c", "A_p", "CNG", "ONG", "PNG"), rows)


if __name__ == "__main__":
    main()
