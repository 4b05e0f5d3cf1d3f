"""What a job's user should know about its datasets and labels, before it starts."""

from collections import Counter
from collections.abc import Collection, Sequence

from adaptd.catalog.request import JobRequest
from adaptd.datasets.spellings import ClassFinder, near_duplicates, pool_classes
from adaptd.schemas.common import Notice
from adaptd.schemas.datasets import Dataset
from adaptd.schemas.jobs import ABOUT_NO_LABELS
from adaptd.schemas.measured import NO_CLASS
from adaptd.store import teaching
from adaptd.store.backends import Store
from adaptd.store.labels import DatasetLabels

_EXAMPLES = 5


def of_target(target: Dataset) -> list[Notice]:
    """A target need not have labels."""
    return [warning for warning in _of(target) if warning.code not in ABOUT_NO_LABELS]


def of_sources(sources: Sequence[Dataset]) -> list[Notice]:
    class_of = pool_classes([source.classes for source in sources])
    counts: Counter[str] = Counter()
    for source in sources:
        for name, count in source.classes.items():
            counts[class_of[name]] += count
    # Each dataset has warned of its own pairs.
    groups = [{class_of[name] for name in source.classes} for source in sources]
    pairs = [
        f"{slip!r} and {name!r}"
        for slip, name in near_duplicates(counts)
        if not any({slip, name} <= group for group in groups)
    ]
    message = "The sources have classes of nearly one name, which are trained apart"
    own = [warning for source in sources for warning in _of(source)]
    return own + _listing("similar_classes", message, pairs)


def of_labels(store: Store, request: JobRequest, target: Dataset) -> list[Notice]:
    if not (request.refines or request.learn_from_target_labels):
        return []
    classes, labels = teaching.classes_of(store, request), DatasetLabels(store, target.id)
    taught = labels.teachable(classes, request.refines)
    own = target.classes if request.learn_from_target_labels else ()
    labels.refuse_slips(own, classes)
    finder = ClassFinder([*classes, NO_CLASS])
    new = {repr(label) for label in {*taught.values(), *own} if not finder.find(label)}
    given = labels.given(request.refines)
    left_out = {repr(given[position]) for position in given.keys() - taught.keys()}
    return _listing("new_classes", "The target's labels add classes", new) + _listing(
        "labels_left_out",
        "Labels that are no class teach nothing until they are corrected or listed in new_classes",
        left_out,
    )


def _of(dataset: Dataset) -> list[Notice]:
    return [
        Notice(code=warning.code, message=f"{dataset.name}: {warning.message}")
        for warning in dataset.warnings
    ]


def _listing(code: str, message: str, cases: Collection[str]) -> list[Notice]:
    examples = "; ".join(sorted(cases)[:_EXAMPLES])
    return [Notice(code=code, message=f"{message} ({len(cases):,}): {examples}.")] if cases else []
