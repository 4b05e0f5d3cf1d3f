"""Which folder, if any, is a file's class."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from adaptd.datasets.summary import Warnings

Folder = tuple[str, ...]

_SPLITS = {
    "train",
    "training",
    "test",
    "testing",
    "val",
    "valid",
    "validation",
    "dev",
    "eval",
    "pred",
    "holdout",
}
_WRAPPERS = {
    "data",
    "dataset",
    "images",
    "image",
    "img",
    "imgs",
    "photos",
    "pictures",
    "files",
    "texts",
    "docs",
    "raw",
}
_BATCH = re.compile(
    r"(19|20)\d\d[\d_.-]*|(day|cam|camera|batch|part|run|set)[ _-]?\d+", re.IGNORECASE
)
_NEVER_CLASSES = {"unlabeled", "unlabelled", "unsup"}


def folder_of(path: str) -> Folder:
    return tuple(path.split("/")[:-1])


def split_word(name: str) -> str | None:
    """`train` for train, Train2017 or seg_train."""
    return next((word for word in re.findall("[a-z]+", name.lower()) if word in _SPLITS), None)


def folder_labels(paths: Iterable[str], warnings: Warnings) -> dict[Folder, str]:
    """The class of each folder that holds files, or "" for none."""
    folders = list(dict.fromkeys(map(folder_of, paths)))
    meaningful = _without_wrappers(folders, warnings)
    lone = None
    while len(tops := {names[0] for names in meaningful.values() if names}) == 1:
        lone = tops.pop()
        meaningful = {folder: names[1:] for folder, names in meaningful.items()}
    nested = [names for names in meaningful.values() if names]
    if lone and not nested:
        warnings.add("single_folder", lone)
    level = _class_level(nested)
    if deepest := next((names for names in nested if len(names) > 1), None):
        warnings.add("nested_folders", f"{'/'.join(deepest)} is in class {deepest[level]}")
    return {
        folder: names[level] if names and names[level].lower() not in _NEVER_CLASSES else ""
        for folder, names in meaningful.items()
    }


def _without_wrappers(folders: list[Folder], warnings: Warnings) -> dict[Folder, Folder]:
    """Judge a folder with its siblings: `train` is a split beside `test`, a class beside `bus`."""
    children: dict[Folder, set[str]] = defaultdict(set)
    for folder in folders:
        for depth, name in enumerate(folder):
            children[folder[:depth]].add(name)
    wrapping = set()
    for parent, names in children.items():
        if _are_splits(names):
            warnings.add("pooled_splits", ", ".join(sorted(names)))
            wrapping.add(parent)
        elif names == set(parent[-1:]) or {name.lower() for name in names} <= _WRAPPERS | _SPLITS:
            wrapping.add(parent)
    return {
        folder: tuple(name for depth, name in enumerate(folder) if folder[:depth] not in wrapping)
        for folder in folders
    }


def _are_splits(names: Collection[str]) -> bool:
    words = [word for name in names if (word := split_word(name))]
    return len(set(words)) > 1 and len(words) > len(names) / 2


def _class_level(folders: list[Folder]) -> int:
    """The outer level, unless it only groups the same inner folders: amazon/bike, webcam/bike."""
    if any(len(names) == 1 for names in folders):
        return 0
    outer: dict[str, set[str]] = defaultdict(set)
    for names in folders:
        outer[names[-1]].add(names[0])
    # Dates and batches such as 2024-05 or cam2 recur under every class without being one.
    shared = [name for name, tops in outer.items() if len(tops) > 1 and not _BATCH.fullmatch(name)]
    return -1 if len(shared) > len(outer) / 2 else 0
