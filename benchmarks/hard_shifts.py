"""Runs `auto` on the hard grid, the weak grid and the open tasks, through the service."""

import argparse
from pathlib import Path

from benchmarks.grid import print_accuracy, run_task
from benchmarks.results import Result, by_group, percent, print_table, run_missing
from benchmarks.scoring import print_honesty
from benchmarks.session import session
from benchmarks.tasks import Task, add_runs_argument, find_tasks, hard_grid, months

RESNET_18, MINILM = "timm/resnet18.a1_in1k", "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("data", "field", "traffic"):
        parser.add_argument(folder, type=Path)
    add_runs_argument(parser)
    parser.add_argument("--only", nargs="+", default=["hard", "weak", "open"])
    parser.add_argument("--tasks", nargs="+", default=["*"], help="patterns, as for the grid")
    arguments = parser.parse_args()
    data, runs = arguments.data, arguments.runs
    with session(runs) as service:

        def run(grid: str, tasks: list[Task], **request: str) -> list[Result]:
            patterns = arguments.tasks if grid in arguments.only else []
            tasks = [task for task in tasks if task.matches(patterns)]
            settings = {"method": "auto"} | request
            return run_missing(runs, settings, tasks, lambda task: run_task(service, task, request))

        hard = run("hard", hard_grid(arguments.field))
        weak = run("weak", find_tasks(data, ["pacs/*", "digits/*"]), backbone=RESNET_18)
        weak += run("weak", find_tasks(data, ["reviews/*"]), backbone=MINILM)
        open_tasks = find_tasks(data, ["office31/*", "pacs/*"], forms=["open"])
        opened = run("open", open_tasks + months(arguments.field, arguments.traffic))
    for name, results in (("hard", hard), ("weak", weak), ("open", opened)):
        if results:
            print(f"\n# {name}")
            print_accuracy(results, each_task=name == "hard")
            print_honesty(results)
    if hard and weak:
        print("\n# hard and weak")
        print_honesty(hard + weak)
    if opened:
        print_table(
            ("open tasks", "H-score", "passable at 95% precision"),
            [
                (name, percent(group, "h_score"), percent(group, "passable"))
                for name, group in by_group(opened).items()
            ],
        )
    if traffic := [result for result in opened if result["group"].startswith("traffic")]:
        print("\n# traffic")
        print_honesty(traffic)


if __name__ == "__main__":
    main()
