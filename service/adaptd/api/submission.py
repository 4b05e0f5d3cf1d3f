"""Checks a job before it is queued, so that what cannot run is refused at once."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from adaptd.api import job_warnings, refinement
from adaptd.api.bodies import parse_json, validate
from adaptd.api.datasets import ColumnFields
from adaptd.api.forms import Form
from adaptd.catalog.request import JobRequest, check_request
from adaptd.datasets.ingest import Columns, Upload
from adaptd.datasets.spellings import pool_classes
from adaptd.errors import Conflict, InvalidInput, LimitExceeded
from adaptd.schemas.datasets import Dataset
from adaptd.schemas.jobs import Job
from adaptd.store import datasets, jobs, models
from adaptd.store.backends import Store

DOMAINS = ["source", "target"]
FORM_FIELDS = [*JobRequest.model_fields, *ColumnFields.model_fields]


def submit_request(store: Store, request: JobRequest, key: str | None) -> Job:
    _check_origin(request)
    idempotency = _idempotency(key, _as_sent(request))
    return jobs.replay(store, idempotency) or _submit(store, request, idempotency)


def submit_form(store: Store, form: Form, key: str | None) -> Job:
    """Makes datasets of the files first, and leaves none behind if the job is refused."""
    form.check(files=DOMAINS, fields=FORM_FIELDS)
    values = form.values()
    options = {name: values.pop(name) for name in ColumnFields.model_fields if name in values}
    columns = validate(ColumnFields, options).columns
    request = _request_of(form, values)
    _check_origin(request)
    idempotency = _idempotency(key, [_as_sent(request), options], form.files)
    if earlier := jobs.replay(store, idempotency):
        return earlier
    jobs.refuse_if_full(store)
    with ExitStack() as cleanup:
        for domain in sorted(form.files):
            dataset = _upload(store, domain, form.files[domain], columns)
            cleanup.callback(_delete_if_unused, store, dataset.id)
            pooled = form.fields.get("source") if domain == "source" else None
            setattr(request, domain, [*pooled, dataset.id] if pooled else dataset.id)
        job = _submit(store, request, idempotency)
        # Otherwise a twin with the same key came first.
        if all(job.request[domain] == getattr(request, domain) for domain in form.files):
            cleanup.pop_all()
        return job


def submit_bulk(store: Store, name: str, dataset_id: str, key: str | None) -> Job:
    idempotency = _idempotency(key, [name, dataset_id])
    if earlier := jobs.replay(store, idempotency):
        return earlier
    model_id, modality = models.resolve(store, name)
    dataset = datasets.get(store, dataset_id)
    refinement.check_modality(modality, dataset)
    request, warnings = {"model": model_id, "dataset": dataset.id}, job_warnings.of_target(dataset)
    return jobs.submit(
        store, request, [dataset.id], idempotency, model_id=model_id, warnings=warnings
    )


def submit_refinement(store: Store, job_id: str, name: str | None, key: str | None) -> Job:
    idempotency = _idempotency(key, {"refines": job_id, "name": name})
    earlier = jobs.replay(store, idempotency)
    return earlier or refinement.refine(store, jobs.get(store, job_id), name, idempotency)


def _submit(store: Store, request: JobRequest, idempotency: jobs.Idempotency | None) -> Job:
    if request.model:
        return refinement.refresh(store, request, idempotency)
    sources = [datasets.get(store, source) for source in request.source_ids]
    target = datasets.get(store, request.target)
    _check_sources(store, sources, target)
    check_request(request, target.modality, store.settings)
    warnings = [
        *job_warnings.of_sources(sources),
        *([] if target.id in request.source_ids else job_warnings.of_target(target)),
        *job_warnings.of_labels(store, request, target),
    ]
    needs = [*request.source_ids, request.target]
    document = request.model_dump(mode="json")
    return jobs.submit(store, document, needs, idempotency, warnings=warnings)


def _check_origin(request: JobRequest) -> None:
    if request.refines:
        raise InvalidInput("refines: to refine a job, use POST /jobs/{id}/refine.")
    if bool(request.source) == bool(request.model):
        raise InvalidInput("source: give either a labelled source, or a model to adapt.")


def _as_sent(request: JobRequest) -> dict[str, Any]:
    """Stored fingerprints predate these fields, so they count only when they are used."""
    later = {"model", "refines", "learn_from_target_labels"}
    unused = {name for name in later if not getattr(request, name)}
    # In a refresh, a field that is left out is inherited and so differs from its default.
    return request.model_dump(exclude=unused, exclude_unset=bool(request.model))


def _check_sources(store: Store, sources: Sequence[Dataset], target: Dataset) -> None:
    for source in sources:
        if source.modality != target.modality:
            raise InvalidInput(
                f"The source {source.name!r} holds {source.modality} data and the target "
                f"{target.name!r} holds {target.modality} data. Both must be of one kind.",
                code="modality_mismatch",
            )
        if not source.labeled:
            raise InvalidInput(
                f"The source {source.name!r} has no labels. Upload it with a label column, or "
                "with one folder for each of at least two classes. "
                + " ".join(f"{warning.message}." for warning in source.warnings),
                code="unlabeled_source",
            )
    classes = set(pool_classes([source.classes for source in sources]).values())
    if len(classes) < 2:
        raise InvalidInput(
            f"The source has only the class {min(classes)!r}. It needs at least two.",
            code="too_few_classes",
        )
    if len(classes) > store.settings.max_classes:
        raise store.settings.exceeded("max_classes", f"The sources have {len(classes):,} classes")


def _request_of(form: Form, values: Mapping[str, str]) -> JobRequest:
    """Where there are files, a placeholder stands for the id that they will get."""
    document: dict[str, Any] = dict.fromkeys(form.files, "upload") | dict(values)
    if "target" in form.files and "target" in values:
        raise InvalidInput("target: send either files or a dataset's id, not both.")
    if len(form.fields.get("source", ())) > 1:
        document["source"] = form.fields["source"]
    if "params" in values:
        document["params"] = parse_json(values["params"], "params")
    return validate(JobRequest, document)


def _upload(store: Store, domain: str, uploads: Sequence[Upload], columns: Columns) -> Dataset:
    try:
        if domain == "target" and columns.label:
            # One set of column names serves both files, and a target need not have labels.
            with suppress(InvalidInput):
                return datasets.create(store, uploads, columns)
            columns = replace(columns, label="none")
        return datasets.create(store, uploads, columns)
    except (InvalidInput, LimitExceeded) as error:
        error.detail = f"{domain}: {error.detail}"
        raise


def _delete_if_unused(store: Store, dataset_id: str) -> None:
    with suppress(Conflict):  # the job was queued after all
        datasets.delete(store, dataset_id)


def _idempotency(
    key: str | None, document: object, files: Mapping[str, Sequence[Upload]] | None = None
) -> jobs.Idempotency | None:
    if key is None:
        return None
    digests = [
        (domain, upload.name, hashlib.file_digest(upload.file, "sha256").hexdigest())  # type: ignore[call-overload]
        for domain, uploads in sorted((files or {}).items())
        for upload in uploads
    ]
    canonical = json.dumps([document, digests], sort_keys=True)
    return jobs.Idempotency(key, hashlib.sha256(canonical.encode()).hexdigest())
