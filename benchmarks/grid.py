"""Runs one method on tasks of the grid through the service, and prints its accuracy.

The service never sees a target's labels.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from adaptd.client import Client
from adaptd.embedded import embedded_service
from benchmarks.results import Result, by_group, percent, print_table, run_missing
from benchmarks.tasks import Item, Task, add_task_arguments, depth, find_tasks, write_upload


def upload(client: Client, items: list[Item], *, labelled: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        return client.upload(write_upload(items, Path(folder, "items"), labelled=labelled)).id


def predict(client: Client, model: str, items: list[Item]) -> list[str]:
    if isinstance(items[0].content, str):
        return [p.label for p in client.predict_texts(model, [str(i.content) for i in items])]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(len(items))]
        for path, item in zip(paths, items, strict=True):
            path.write_bytes(item.content)
        return [prediction.label for prediction in client.predict_images(model, paths)]


def run_task(
    client: Client, task: Task, request: dict[str, Any], hide_names: bool, held_out: bool
) -> Result:
    source, target = task.source, task.target
    if hide_names:
        classes = sorted({item.label for item in source})
        source, target = (
            [replace(item, label=f"c{classes.index(item.label)}") for item in items]
            for items in (source, target)
        )
    started = time.monotonic()
    datasets = [upload(client, source, labelled=True), upload(client, target, labelled=False)]
    job = client.wait(client.adapt(*datasets, **request).id)
    rows, seconds = client.predictions(job.id), time.monotonic() - started
    report, jobs = client.report(job.id), [job]
    truth = np.array([item.label for item in target])
    right = truth == [row.label for row in rows]
    control_right = truth == [row.source_only_label for row in rows]
    result = {
        "accuracy": right.mean(),
        "control": control_right.mean(),
        "paired_error": (right.astype(float) - control_right).std(ddof=1) / len(truth) ** 0.5,
        "estimate": report.estimated_accuracy.model_dump(),
        "verdict": report.verdict,
        "seconds": seconds,
    }
    if held_out:
        order = random.Random(0).sample(range(len(target)), len(target))
        seen, unseen = order[::2], order[1::2]
        datasets.append(upload(client, [target[row] for row in seen], labelled=False))
        jobs.append(client.wait(client.adapt(datasets[0], datasets[2], **request).id))
        predicted = predict(client, jobs[1].model_id, [target[row] for row in unseen])
        result["gain_when_seen"] = right[unseen].mean() - control_right[unseen].mean()
        result["gain_when_unseen"] = (truth[unseen] == predicted).mean() - control_right[
            unseen
        ].mean()
    for finished in jobs:
        client.delete("model", finished.model_id)
        client.delete("job", finished.id)
    for dataset in datasets:
        client.delete("dataset", dataset)
    return result


def print_summary(results: list[Result], each_task: bool) -> None:
    groups = {result["task"]: [result] for result in results} if each_task else {}
    rows = []
    for name, group in (groups | by_group(results)).items():
        control, accuracy = percent(group, "control"), percent(group, "accuracy")
        worst = 100 * min(result["accuracy"] - result["control"] for result in group)
        rows.append((name, len(group), control, accuracy, accuracy - control, worst))
    print_table(("tasks", "count", "control", "method", "gain", "worst gain"), rows)

    control, accuracy = percent(results, "control"), percent(results, "accuracy")
    harmed = [
        result["task"]
        for result in results
        if result["control"] - result["accuracy"] > max(0.02, 2 * result["paired_error"])
    ]
    estimates = [(result["estimate"], result["accuracy"]) for result in results]
    error = statistics.mean(abs(estimate["value"] - truth) for estimate, truth in estimates)
    covered = statistics.fmean(e["low"] <= truth <= e["high"] for e, truth in estimates)
    width = statistics.median(estimate["high"] - estimate["low"] for estimate, _ in estimates)
    seconds = [result["seconds"] for result in results]
    if control < 100:
        print(f"\nControl's errors removed: {(accuracy - control) / (100 - control):.1%}")
    print(f"Below the control by over 2 points and two paired standard errors: {harmed}")
    print(f"Kept the control: {sum(result['verdict'] == 'source_only' for result in results)}")
    print(f"Estimate: off by {error:.1%}; interval covers {covered:.1%}, median width {width:.1%}")
    print(f"Seconds a task: median {statistics.median(seconds):.0f}, most {max(seconds):.0f}")
    if "gain_when_seen" in results[0]:
        seen, unseen = percent(results, "gain_when_seen"), percent(results, "gain_when_unseen")
        print(f"Gain on half the target: {seen:.2f} when adapted on, {unseen:.2f} when held out")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--backbone")
    parser.add_argument("--trainable-blocks", type=depth)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--params", type=json.loads, default={}, help="as JSON")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hide-names", action="store_true", help="call the classes c0, c1, …")
    parser.add_argument(
        "--held-out", action="store_true", help="also adapt on half and /predict the other half"
    )
    parser.add_argument("--each-task", action="store_true", help="print a row for every task")
    settings = vars(parser.parse_args())
    data, patterns, runs, each_task = map(settings.pop, ("data", "tasks", "runs", "each_task"))
    request = dict(settings)
    hide_names, held_out = request.pop("hide_names"), request.pop("held_out")
    tasks = find_tasks(data, patterns)
    with embedded_service(runs / "service") as url, Client(url) as client:
        results = run_missing(
            runs,
            settings,
            tasks,
            lambda task: run_task(client, task, request, hide_names, held_out),
        )
    print_summary(results, each_task)


if __name__ == "__main__":
    main()
