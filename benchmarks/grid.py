"""Runs one method on tasks of the grid through the service, and prints its accuracy.

The service never sees a target's labels, but for those that `--refine` gives it.
"""

import argparse
import json
import random
import statistics
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from adaptd.schemas.jobs import Job
from benchmarks.results import Result, by_group, percent, print_table, run_missing
from benchmarks.scoring import print_honesty, score
from benchmarks.session import Session, session
from benchmarks.tasks import Item, Task, add_task_arguments, depth, find_tasks, read_domain

_EXTRAS = {
    "hide_names": "call the classes c0, c1, …",
    "held_out": "also adapt on half, and predict the other half",
    "refine": "also teach 50 chosen labels, and score the other items",
    "refresh": "also reach the target from the bundle of a model for another domain",
}


def run_task(
    service: Session, task: Task, request: dict[str, Any], extras: Collection[str] = ()
) -> Result:
    source, target = task.source, task.target
    if "hide_names" in extras:
        classes = sorted({item.label for item in source + target})
        source, target = (
            [replace(item, label=f"c{classes.index(item.label)}") for item in items]
            for items in (source, target)
        )
    started = time.monotonic()
    job = service.adapt(source, target, **request)
    result = score(service, job, target) | {"seconds": time.monotonic() - started}
    if "held_out" in extras:
        result |= _held_out(service, job, source, target, request)
    if "refresh" in extras:
        result |= _refreshed(service, job, source, _other_domain(task), target, request)
    if "refine" in extras:
        taught = service.teach(job, target, 50)
        refined = service.wait(service.client.refine(job.id))
        gains = service.right(refined, target).astype(float) - service.right(job, target)
        result["refining_gain"] = np.delete(gains, list(taught)).mean()
    service.clear()
    return result


def _held_out(
    service: Session, job: Job, source: list[Item], target: list[Item], request: dict[str, Any]
) -> Result:
    order = random.Random(0).sample(range(len(target)), len(target))
    seen, unseen = ([target[row] for row in half] for half in (order[::2], order[1::2]))
    rows = service.client.predictions(job.id)
    control = np.mean([rows[row].source_only_label == target[row].label for row in order[1::2]])
    model = service.adapt(source, seen, **request).model_id
    bulk = service.wait(service.client.predict_dataset(model, service.upload(unseen)))
    return {
        "gain_when_seen": service.right(job, target)[order[1::2]].mean() - control,
        "gain_when_unseen": service.right(bulk, unseen).mean() - control,
    }


def _other_domain(task: Task) -> list[Item]:
    """A third domain of the set, or else the source itself."""
    files = set(task.source_file.parent.glob(f"*{task.source_file.suffix}"))
    return read_domain(min(files - {task.source_file, task.target_file}, default=task.source_file))


def _refreshed(
    service: Session,
    job: Job,
    source: list[Item],
    other: list[Item],
    target: list[Item],
    request: dict[str, Any],
) -> Result:
    parent = service.adapt(source, other, **request)
    service.delete("dataset", parent.request["source"])
    bulk = service.wait(service.client.predict_dataset(parent.model_id, job.target_id))
    refreshed = service.wait(service.client.refresh(parent.model_id, job.target_id))
    estimate = service.client.report(refreshed.id).estimated_accuracy
    accuracy = service.right(refreshed, target).mean()
    return {
        "parent": service.right(bulk, target).mean(),
        "refreshed": accuracy,
        "refreshed_holds": bool(estimate.low <= accuracy <= estimate.high),
    }


def print_accuracy(results: list[Result], each_task: bool) -> None:
    groups = {result["task"]: [result] for result in results} if each_task else {}
    rows = []
    for name, group in (groups | by_group(results)).items():
        control, accuracy = percent(group, "control"), percent(group, "accuracy")
        worst = 100 * min(result["accuracy"] - result["control"] for result in group)
        estimate = percent([result["estimate"] for result in group], "value")
        rows.append((name, len(group), control, accuracy, accuracy - control, worst, estimate))
    print_table(("tasks", "count", "control", "method", "gain", "worst gain", "estimate"), rows)

    control, accuracy = percent(results, "control"), percent(results, "accuracy")
    harmed = [
        result["task"]
        for result in results
        if result["control"] - result["accuracy"] > max(0.02, 2 * result["paired_error"])
    ]
    seconds = [result["seconds"] for result in results]
    if control < 100:
        print(f"\nControl's errors removed: {(accuracy - control) / (100 - control):.1%}")
    print(f"Below the control by over 2 points and two paired standard errors: {harmed}")
    print(f"Kept the control: {sum(result['verdict'] == 'source_only' for result in results)}")
    print(f"Seconds a task: median {statistics.median(seconds):.0f}, most {max(seconds):.0f}")


def _print_extras(results: list[Result]) -> None:
    if "gain_when_seen" in results[0]:
        seen, unseen = percent(results, "gain_when_seen"), percent(results, "gain_when_unseen")
        print(f"Gain on half the target: {seen:.2f} when adapted on, {unseen:.2f} when held out")
    if "refining_gain" in results[0]:
        worst = 100 * min(result["refining_gain"] for result in results)
        print(f"Refining gains {percent(results, 'refining_gain'):.2f}, at worst {worst:.2f}")
    if "refreshed" in results[0]:
        parent, bundle, source = (percent(results, k) for k in ("parent", "refreshed", "accuracy"))
        worst = 100 * min(result["refreshed"] - result["parent"] for result in results)
        print(
            f"The parent {parent:.2f}; refreshed from its bundle {bundle:.2f}, at worst "
            f"{worst:+.2f}; from the source {source:.2f}. The bundle's interval covers "
            f"{percent(results, 'refreshed_holds'):.0f}%"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--backbone")
    parser.add_argument("--trainable-blocks", type=depth)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--params", type=json.loads, default={}, help="as JSON")
    parser.add_argument("--seed", type=int, default=0)
    for name, does in _EXTRAS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=does)
    parser.add_argument("--each-task", action="store_true", help="print a row for every task")
    settings = vars(parser.parse_args())
    data, patterns, runs, each_task = map(settings.pop, ("data", "tasks", "runs", "each_task"))
    request = {name: value for name, value in settings.items() if name not in _EXTRAS}
    extras = [name for name in _EXTRAS if settings[name]]
    tasks = find_tasks(data, patterns)
    with session(runs) as service:
        results = run_missing(
            runs, settings, tasks, lambda task: run_task(service, task, request, extras)
        )
    print_accuracy(results, each_task)
    print_honesty(results)
    _print_extras(results)


if __name__ == "__main__":
    main()
