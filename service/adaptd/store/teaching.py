"""The labels that a job learns from."""

from pathlib import Path

from adaptd.catalog.request import JobRequest
from adaptd.datasets.spellings import ClassFinder, pool_classes
from adaptd.datasets.stored import StoredDataset, read_labels
from adaptd.schemas.measured import NO_CLASS
from adaptd.store import datasets, lineage, models
from adaptd.store.backends import Store
from adaptd.store.labels import DatasetLabels


def classes_of(store: Store, request: JobRequest) -> list[str]:
    """The classes that a job starts from."""
    if request.model:
        return models.get(store, request.model).labels
    sources = [datasets.get(store, source).classes for source in request.source_ids]
    return sorted(set(pool_classes(sources).values()))


def taught(store: Store, request: JobRequest, target: Path) -> dict[int, str]:
    """Labels by position in the target."""
    if not (request.refines or request.learn_from_target_labels):
        return {}
    given = DatasetLabels(store, request.target)
    classes = given.with_added(classes_of(store, request))
    labels = {}
    if request.learn_from_target_labels:
        finder, digests = ClassFinder([*classes, NO_CLASS]), StoredDataset(target).digests
        own = enumerate(read_labels(target))
        labels = {at: finder.find(label) or label for at, label in own if label and digests[at]}
    return labels | given.teachable(classes, request.refines)


def earlier_labels(
    store: Store, request: JobRequest, dataset_ids: set[str]
) -> dict[str, dict[int, str]]:
    """Those given to the targets of a model's ancestors, oldest dataset first."""
    classes = classes_of(store, request)
    return {
        dataset_id: DatasetLabels(store, dataset_id).teachable(classes)
        for dataset_id in lineage.existing(store, dataset_ids)
    }
