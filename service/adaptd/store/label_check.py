"""Measures a finished model on target items that its user labels afterwards."""

import hashlib
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from sqlalchemy import bindparam
from sqlalchemy.exc import IntegrityError

from adaptd.datasets.spellings import label_key
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput
from adaptd.schemas.jobs import Job
from adaptd.schemas.labels import LabelCheck
from adaptd.schemas.report import measure
from adaptd.store import results
from adaptd.store.backends import Store
from adaptd.store.database import missing
from adaptd.store.tables import checked_labels

_MAX_NEW_CLASSES = 200


class LabelChecker:
    def __init__(self, store: Store, job: Job) -> None:
        self._database, self._job_id = store.database, job.id
        self._classes = {label_key(name): name for name in results.report(store, job).class_mix}
        self._predictions = results.predictions(store, job)

    def sample(self, size: int) -> dict[int, str]:
        """Ids by position: the start of one random order, so a larger sample extends a smaller."""
        predicted = np.flatnonzero(self._predictions["label"].is_valid().to_numpy())
        seed = int.from_bytes(hashlib.sha256(self._job_id.encode()).digest()[:4])
        # NumPy promises that RandomState, unlike Generator, gives the same stream for ever.
        positions = np.random.RandomState(seed).permutation(predicted)[:size]
        ids = self._predictions["id"].take(positions).to_pylist()
        return dict(zip(positions.tolist(), ids, strict=True))

    def merge(self, labels: Mapping[str, str | None]) -> None:
        """Stores all of the labels or none. None takes an item's label back."""
        ids, predicted = (self._predictions[name].to_pylist() for name in ("id", "label"))
        positions = {item: at for at, item in enumerate(ids) if predicted[at] is not None}
        if unknown := [item for item in labels if item not in positions]:
            raise InvalidInput(
                f"labels: the job predicted no item with the id {unknown[0][:200]!r}. "
                f"Use the ids from GET /jobs/{self._job_id}/sample."
            )
        given, withdrawn = [], []
        for item, label in labels.items():
            if label := single_line(label or ""):
                label = self._classes.get(label_key(label), label)
                given.append({"job_id": self._job_id, "position": positions[item], "label": label})
            else:
                withdrawn.append({"at": positions[item]})
        self._limit_new_classes({str(row["label"]) for row in given})
        upsert = self._database.upsert(checked_labels, ["job_id", "position"], "label")
        delete = checked_labels.delete().filter_by(job_id=self._job_id, position=bindparam("at"))
        try:
            with self._database.write() as connection:
                for statement, rows in ((upsert, given), (delete, withdrawn)):
                    if rows:
                        connection.execute(statement, rows)
        except IntegrityError:
            raise missing("job", self._job_id) from None

    def result(self) -> LabelCheck:
        if not (stored := self._stored()):
            return LabelCheck(labels={}, measured=None)
        items = self._predictions.take(pa.array(list(stored))).to_pydict()
        truth = list(stored.values())
        return LabelCheck(
            labels=dict(zip(items["id"], truth, strict=True)),
            measured=measure(truth, items["label"], items["control_label"]),
        )

    def _stored(self) -> dict[int, str]:
        query = checked_labels.select().filter_by(job_id=self._job_id).order_by("position")
        return {row["position"]: row["label"] for row in self._database.rows(query)}

    def _limit_new_classes(self, labels: set[str]) -> None:
        """A few are real errors of the model. Each adds a row and a column to two matrices."""
        new = (labels | set(self._stored().values())) - set(self._classes.values())
        if len(new) > _MAX_NEW_CLASSES:
            raise InvalidInput(
                f"labels: {len(new):,} different labels are not classes of the model, such as "
                f"{min(new)!r}. At most {_MAX_NEW_CLASSES} may be."
            )
