"""Which folder, if any, is a file's class."""

import re
from collections import defaultdict
from collections.abc import Iterable

from adaptd.datasets.spellings import keys_kept_apart
from adaptd.datasets.summary import Warnings

Folder = tuple[str, ...]

SPLITS = {
    "train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval", "pred",
    "holdout",
}  # fmt: skip
_IMAGES = {"images", "image", "img", "imgs"}
_MASKS = {"masks", "mask", "annotations", "labels"}
_WRAPPERS = _IMAGES | {"data", "dataset", "photos", "pictures", "files", "texts", "docs", "raw"}
_BATCH = re.compile(
    r"(19|20)\d\d[\d_.-]*|(day|cam|camera|batch|part|run|set)[ _-]?\d+", re.IGNORECASE
)
_UNLABELLED = re.compile("unlabell?ed|unsup|no[ _-]?label", re.IGNORECASE)


def folder_of(path: str) -> Folder:
    return tuple(path.split("/")[:-1])


def means_unlabelled(name: str) -> bool:
    return _UNLABELLED.fullmatch(name) is not None


def mask_folders(paths: Iterable[str]) -> set[Folder]:
    """The folders within a `masks` that lies beside an `images`: they annotate the items."""
    folders = set(map(folder_of, paths))
    children = _children(folders)
    return {
        folder
        for folder in folders
        for depth, name in enumerate(folder)
        if name.lower() in _MASKS and _IMAGES & set(map(str.lower, children[folder[:depth]]))
    }


def folder_labels(paths: Iterable[str], warnings: Warnings) -> tuple[dict[Folder, str], set[str]]:
    """The class of each folder that holds files, or ""; and the keys that siblings keep apart."""
    folders = list(dict.fromkeys(map(folder_of, paths)))
    children = _children(folders)
    wrapping = _wrapping(children, warnings)
    meaningful = {
        folder: tuple(name for depth, name in enumerate(folder) if folder[:depth] not in wrapping)
        for folder in folders
    }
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
    labels = {}
    for folder, names in meaningful.items():
        # Where inner folders are the classes, files that lie directly in an outer one have none.
        name = names[level] if len(names) > abs(level) else ""
        labels[folder] = "" if means_unlabelled(name) else name
    return labels, keys_kept_apart(children.values())


def _children(folders: Iterable[Folder]) -> dict[Folder, set[str]]:
    children: dict[Folder, set[str]] = defaultdict(set)
    for folder in folders:
        for depth, name in enumerate(folder):
            children[folder[:depth]].add(name)
    return dict(children)


def _wrapping(children: dict[Folder, set[str]], warnings: Warnings) -> set[Folder]:
    """The folders whose children are not classes.

    A folder is judged with its siblings: `train` is a split beside `test`, a class beside `bus`.
    """
    wrapping, with_siblings = set(), set()
    for parent, names in children.items():
        splits = {name for name in names if name.lower() in SPLITS}
        are_all = all(means_unlabelled(name) for name in names - splits)
        if len(splits) > 1 and (are_all or any((*parent, name) in children for name in splits)):
            warnings.add("pooled_splits", ", ".join(sorted(names)))
            wrapping.add(parent)
        elif len(names) > 1:
            with_siblings |= {name for name in names if (*parent, name) not in children}
    for parent, names in children.items():
        name, *siblings = names
        is_wrapper = name in parent[-1:] or name.lower() in _WRAPPERS or name.lower() in SPLITS
        if is_wrapper and not siblings and name not in with_siblings:
            wrapping.add(parent)
    return wrapping


def _class_level(folders: list[Folder]) -> int:
    """The outer level, unless it only groups the same inner folders: amazon/bike, webcam/bike."""
    with_files = {names[0] for names in folders if len(names) == 1}
    folders = [names for names in folders if len(names) > 1]
    if any(names[0] in with_files or names[-1].lower() in _IMAGES for names in folders):
        return 0
    outer: dict[str, set[str]] = defaultdict(set)
    for names in folders:
        outer[names[-1]].add(names[0])
    # Dates and batches such as 2024-05 or cam2 recur under every class without being one.
    shared = [name for name, tops in outer.items() if len(tops) > 1 and not _BATCH.fullmatch(name)]
    return -1 if len(shared) > max(1, len(outer) / 2) else 0
