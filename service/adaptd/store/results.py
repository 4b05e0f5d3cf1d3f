"""What a job that succeeded left behind."""

import json
from contextlib import AbstractContextManager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as parquet

from adaptd.errors import Conflict, UnsupportedFormat
from adaptd.schemas.jobs import Job
from adaptd.schemas.report import Report
from adaptd.store.backends import Store
from adaptd.store.states import Attempt


def predictions(store: Store, job: Job) -> pa.Table:
    """id, label, confidence and control_label of each item, in upload order."""
    with _folder(store, job) as folder, parquet.ParquetFile(folder / "predictions.parquet") as file:
        return file.read(use_threads=False)


def report(store: Store, job: Job) -> Report:
    if job.kind != "adapt":
        raise Conflict(
            f"{job.id} is a bulk prediction. Reports and label checks belong to the job that "
            "trained the model.",
            code="no_report",
        )
    with _folder(store, job) as folder:
        document = json.loads((folder / "report.json").read_bytes())
    newest = Report.model_fields["format_version"].default
    UnsupportedFormat.check("report", document["format_version"], newest)
    return Report.model_validate(document)


def _folder(store: Store, job: Job) -> AbstractContextManager[Path]:
    if job.status != "succeeded":
        raise Conflict(
            f"Only a job that has succeeded has results, and the status of {job.id} is "
            f"{job.status}.",
            code="no_results",
        )
    return store.objects.folder(Attempt(job.id, job.attempt).results_prefix)
