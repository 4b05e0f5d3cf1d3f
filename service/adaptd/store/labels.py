"""The labels that people give to a dataset's items. Every job on the dataset shares them."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

import numpy as np
from sqlalchemy import Connection, bindparam, exists

from adaptd.datasets.spellings import ClassFinder, label_key, near_duplicates
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput
from adaptd.measurement.sampling import labelled_head, random_order
from adaptd.schemas.labels import LabelsChanged
from adaptd.schemas.measured import NO_CLASS
from adaptd.store.backends import Store
from adaptd.store.tables import datasets, jobs, labels

_MAX_NEW_CLASSES = 200


class DatasetLabels:
    """As they stand when this is made, by position."""

    def __init__(self, store: Store, dataset_id: str) -> None:
        self._store, self._dataset_id = store, dataset_id
        query = labels.select().filter_by(dataset_id=dataset_id).order_by(labels.c.position)
        self._rows = {row["position"]: row for row in store.database.rows(query)}

    def given(self, job_id: str | None = None) -> dict[int, str]:
        """A job that had labels of its own keeps seeing them, until someone corrects them."""
        return {
            position: (row["by_job"] or {}).get(job_id, row["label"])
            for position, row in self._rows.items()
        }

    def conflicts(self, position: int) -> list[str]:
        row = self._rows[position]
        return sorted(set((row["by_job"] or {}).values()) - {row["label"]})

    def random(self, usable: np.ndarray) -> list[int]:
        """The labelled positions that form a random sample."""
        sampled = [position for position, row in self._rows.items() if row["sampled"]]
        order = random_order(self._dataset_id, usable)
        head = labelled_head(order[~np.isin(order, sampled)], np.array(list(self._rows)))
        return sampled + head.tolist()

    def with_added(self, classes: Collection[str]) -> list[str]:
        """`classes`, then those that labels added on purpose. Labels from jobs had no check."""
        finder = ClassFinder([*classes, NO_CLASS])
        checked = {row["label"] for row in self._rows.values() if row["by_job"] is None}
        return [*classes, *sorted(label for label in checked if not finder.find(label))]

    def teachable(self, classes: Collection[str], job_id: str | None = None) -> dict[int, str]:
        """Spelled as in `classes`, and without those that may be typos."""
        finder = ClassFinder([*self.with_added(classes), NO_CLASS])
        found = {position: finder.find(label) for position, label in self.given(job_id).items()}
        return {position: label for position, label in found.items() if label}

    def refuse_slips(self, uploaded: Collection[str], classes: Collection[str]) -> None:
        """Labels inside an upload may add classes, but no typo of one, and not without limit."""
        known = self.with_added(classes)
        finder = ClassFinder([*known, NO_CLASS])
        new = {label for label in uploaded if not finder.find(label)}
        self._resolve(new, classes, new)
        for slip, name in near_duplicates(dict.fromkeys(known, 1) | dict.fromkeys(new, 0)):
            if slip in new and name not in new:
                raise InvalidInput(
                    f"target: its label {slip!r} is nearly the class {name!r}. Correct it, or add "
                    "it on purpose by labelling one item with it in new_classes.",
                    code="no_such_class",
                )

    def merge(
        self,
        changes: Mapping[int, str | None],
        classes: Collection[str],
        new_classes: Iterable[str],
    ) -> LabelsChanged:
        """Stores all of the changes or none. None takes an item's label back."""
        written = {at: line for at, label in changes.items() if (line := single_line(label or ""))}
        class_of = self._resolve(set(written.values()), classes, new_classes)
        given = [
            {"dataset_id": self._dataset_id, "position": at, "label": class_of[label]}
            for at, label in sorted(written.items())  # so that two requests lock rows in one order
        ]
        withdrawn = [{"at": at} for at in changes.keys() - written.keys()]
        database = self._store.database
        insert = database.upsert(labels, ["dataset_id", "position"], "label")
        at_position = (labels.c.dataset_id == self._dataset_id) & (
            labels.c.position == bindparam("at")
        )
        settled = [{"at": at} for at in written if at in self._rows and self._rows[at]["by_job"]]
        with database.write() as connection:
            for statement, rows in (
                (insert, given),
                (labels.update().where(at_position).values(by_job=None), settled),
                (labels.delete().where(at_position), withdrawn),
            ):
                if rows:
                    connection.execute(statement, rows)
        total = database.count(labels, labels.c.dataset_id == self._dataset_id)
        return LabelsChanged(stored=len(given), withdrawn=len(withdrawn), total=total)

    def _resolve(
        self, written: set[str], classes: Collection[str], new_classes: Iterable[str]
    ) -> dict[str, str]:
        known = self.with_added(classes)
        old, new = ClassFinder([*known, NO_CLASS]), ClassFinder(map(single_line, new_classes))
        class_of = {}
        for label in sorted(written):
            if not (name := old.find(label) or new.find(label)):
                raise _no_such_class(label, known)
            class_of[label] = name
        added = {*known, *class_of.values()} - {*classes, NO_CLASS}
        if len(added) > max(_MAX_NEW_CLASSES, len(known) - len(classes)):
            raise InvalidInput(
                f"new_classes: labels may add {_MAX_NEW_CLASSES} classes, and these would make it "
                f"{len(added):,}. Upload so many classes as a source."
            )
        return class_of


def forget_unreachable(connection: Connection) -> None:
    """Labels last as long as their dataset, or a job that they measure."""
    has_dataset = exists().where(datasets.c.id == labels.c.dataset_id)
    has_job = exists().where(jobs.c.target_id == labels.c.dataset_id)
    connection.execute(labels.delete().where(~has_dataset, ~has_job))


def _no_such_class(label: str, classes: Collection[str]) -> InvalidInput:
    by_key = {label_key(name): name for name in classes or [NO_CLASS]}
    (nearest,) = get_close_matches(label_key(label), by_key, n=1, cutoff=0)
    return InvalidInput(
        f"labels: {label[:200]!r} is not a class. The nearest is {by_key[nearest]!r}. To add it "
        f"as a class, list it in new_classes; for an item of no class, give {NO_CLASS!r}.",
        code="no_such_class",
    )
