"""The grid of tasks: every ordered pair of domains in a set, with the target in three forms.

The data folder holds SET/DOMAIN.zip (class folders) or SET/DOMAIN.csv (`text,label`). In a
fourth form, `open`, the source lacks the last third of the classes.
"""

import argparse
import csv
import math
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from itertools import permutations
from pathlib import Path

FORMS = ("full", "skew", "partial")


@dataclass(frozen=True)
class Item:
    content: bytes | str  # an image file or a text
    label: str


@dataclass(frozen=True)
class Task:
    source_file: Path
    target_file: Path
    form: str

    @property
    def group(self) -> str:
        return f"{self.target_file.parent.name} {self.form}"

    @property
    def name(self) -> str:
        folder = self.target_file.parent.name
        return f"{folder}/{self.source_file.stem}-{self.target_file.stem}/{self.form}"

    def matches(self, patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(self.name, pattern) for pattern in patterns)

    @property
    def source(self) -> list[Item]:
        items = read_domain(self.source_file)
        classes = sorted({item.label for item in items})
        kept = classes[: 2 * len(classes) // 3] if self.form == "open" else classes
        return [item for item in items if item.label in kept]

    @property
    def target(self) -> list[Item]:
        items = read_domain(self.target_file)
        counts = Counter(item.label for item in items)
        quota = {
            label: _kept(self.form, number, len(counts), counts[label])
            for number, label in enumerate(sorted(counts))
        }
        kept = []
        for item in items:
            if quota[item.label]:
                quota[item.label] -= 1
                kept.append(item)
        return kept


def _kept(form: str, number: int, classes: int, count: int) -> int:
    if form == "skew":
        return math.ceil(round(count * 0.1 ** (number / (classes - 1)), 9))
    if form == "partial":
        return count if number < max(2, classes // 3) else 0
    return count


@cache
def read_domain(file: Path) -> list[Item]:
    if file.suffix == ".csv":
        with file.open(newline="", encoding="utf-8") as table:
            return [Item(row["text"], row["label"]) for row in csv.DictReader(table)]
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        return [Item(archive.read(name), name.split("/")[0]) for name in names]


def write_upload(items: list[Item], stem: Path, *, labelled: bool) -> Path:
    """Without `labelled`, nothing in the file tells an item's class."""
    if isinstance(items[0].content, str):
        with stem.with_suffix(".csv").open("w", newline="", encoding="utf-8") as table:
            rows = [("text", "label"), *((item.content, item.label) for item in items)]
            csv.writer(table).writerows(row if labelled else row[:1] for row in rows)
        return stem.with_suffix(".csv")
    with zipfile.ZipFile(stem.with_suffix(".zip"), "w") as archive:
        for number, item in enumerate(items):
            folder = f"{item.label}/" if labelled else ""
            archive.writestr(f"{folder}{number:06}.jpg", item.content)
    return stem.with_suffix(".zip")


def depth(text: str) -> int | str:
    return text if text == "all" else int(text)


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument(
        "--tasks",
        nargs="+",
        default=["*"],
        help="patterns for SET/SOURCE-TARGET/FORM, such as 'office31/*/full'",
    )
    add_runs_argument(parser)


def add_runs_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runs", type=Path, default=Path("benchmark-runs"), help="keeps results and caches"
    )


def find_tasks(data: Path, patterns: list[str], forms: Sequence[str] = FORMS) -> list[Task]:
    tasks = []
    for folder in sorted(path for path in data.iterdir() if path.is_dir()):
        files = sorted([*folder.glob("*.zip"), *folder.glob("*.csv")])
        for form in forms:
            for source, target in permutations(files, 2):
                task = Task(source, target, form)
                wanted = task.matches(patterns)
                if wanted and (form != "partial" or len({i.label for i in task.source}) > 2):
                    tasks.append(task)
    if not tasks:
        raise SystemExit(f"No task in {data} matches {', '.join(patterns)}.")
    return tasks


def hard_grid(field: Path) -> list[Task]:
    return find_tasks(field, ["*"], forms=["full", "skew"])


def months(field: Path, traffic: Path) -> list[Task]:
    source = field / "intents" / "clinc.csv"
    return [Task(source, month, "full") for month in sorted(traffic.glob("*.csv"))]
