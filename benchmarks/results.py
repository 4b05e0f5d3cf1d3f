"""Results kept one line a task, so that a benchmark on unchanged code resumes."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import adaptd
import adaptd_worker
import benchmarks
from benchmarks.tasks import Task

Result = dict[str, Any]


def code_digest() -> str:
    """Of the product's and the benchmarks' source, so that no result outlives the code."""
    digest = hashlib.sha256()
    for package in (adaptd, adaptd_worker, benchmarks):
        for file in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:8]


def run_missing(
    runs: Path, settings: dict[str, Any], tasks: list[Task], run: Callable[[Task], Result]
) -> list[Result]:
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
    file = runs / f"{settings['method']}-{digest}-{code_digest()}.jsonl"
    runs.mkdir(parents=True, exist_ok=True)
    file.touch()
    done = {result["task"]: result for result in map(json.loads, file.read_text().splitlines())}
    for task in tasks:
        if task.name not in done:
            done[task.name] = {"task": task.name, "group": task.group} | run(task)
            with file.open("a") as lines:
                print(json.dumps(done[task.name]), file=lines)
            print(task.name, f"{done[task.name]['accuracy']:.1%}", flush=True)
    return [done[task.name] for task in tasks]


def by_group(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result["group"], []).append(result)
    return groups | {"all": results}


def percent(results: list[Result], field: str) -> float:
    return 100 * sum(result[field] for result in results) / len(results)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        cells = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row]
        print("|", " | ".join(cells), "|")
