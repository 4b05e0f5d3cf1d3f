"""Jobs that start from a model: a refinement with labels, and a refresh on a new target."""

from typing import Any

from adaptd.api import job_warnings
from adaptd.catalog.request import JobRequest, check_request
from adaptd.errors import InvalidInput
from adaptd.schemas.datasets import Dataset
from adaptd.schemas.jobs import Job
from adaptd.schemas.models import Model
from adaptd.store import datasets, jobs, lineage, models, results
from adaptd.store.backends import Store
from adaptd.store.labels import DatasetLabels

_OF_THE_METHOD = {"method", "recipe", "params", "trainable_blocks"}


def refine(
    store: Store, parent: Job, name: str | None, idempotency: jobs.Idempotency | None
) -> Job:
    results.check_succeeded(parent)
    model, target = models.get(store, parent.model_id or ""), datasets.get(store, parent.target_id)
    teaches_own = bool(parent.request.get("learn_from_target_labels"))
    if not DatasetLabels(store, target.id).teachable(model.labels, parent.id):
        raise InvalidInput(
            f"The target {target.name!r} has no labels to learn from. Label the items of "
            f"GET /jobs/{parent.id}/sample?purpose=teach first.",
            code="no_labels",
        )
    changes = {
        "name": name or parent.name or model.name,
        "refines": parent.id,
        "learn_from_target_labels": teaches_own,
    }
    return _submit(store, model, target, changes, idempotency)


def refresh(store: Store, request: JobRequest, idempotency: jobs.Idempotency | None) -> Job:
    """What the request leaves out is as it was for the model."""
    model, target = models.get(store, request.model or ""), datasets.get(store, request.target)
    check_modality(model.modality, target)
    if request.backbone not in (None, model.backbone):
        raise InvalidInput(
            f"backbone: the model is built on {model.backbone!r}. To change that, give a source."
        )
    changes = request.model_dump(exclude_unset=True, exclude_none=True)
    return _submit(store, model, target, changes, idempotency)


def check_modality(modality: str, dataset: Dataset) -> None:
    if dataset.modality != modality:
        raise InvalidInput(
            f"The model reads {modality} data, but {dataset.name!r} holds {dataset.modality} data.",
            code="modality_mismatch",
        )


def _submit(
    store: Store,
    model: Model,
    target: Dataset,
    changes: dict[str, Any],
    idempotency: jobs.Idempotency | None,
) -> Job:
    ancestors = list(lineage.requests(store, model.id))
    request = _inherited(ancestors[0] if ancestors else None, model, target, changes)
    if changes.keys() & _OF_THE_METHOD:
        check_request(request, target.modality, store.settings)
    # Some of several pooled sources would lack classes, so then the bundle serves instead.
    sources = lineage.existing(store, request.source_ids)
    sources = sources if len(sources) == len(request.source_ids) else []
    targets = {ancestor.target for ancestor in ancestors} - {target.id, *request.source_ids}
    earlier = [it for it in lineage.existing(store, targets) if DatasetLabels(store, it).given()]
    return jobs.submit(
        store,
        request.model_dump(mode="json"),
        [*sources, *earlier, target.id],
        idempotency,
        model_id=model.id,
        warnings=job_warnings.of_target(target) + job_warnings.of_labels(store, request, target),
    )


def _inherited(
    parent: JobRequest | None, model: Model, target: Dataset, changes: dict[str, Any]
) -> JobRequest:
    fields = parent.model_dump(exclude={"refines", "learn_from_target_labels"}) if parent else {}
    if parent and changes.get("method", parent.method) != parent.method:
        fields = {name: value for name, value in fields.items() if name not in _OF_THE_METHOD}
    params = fields.get("params", {}) | changes.get("params", {})
    fixed = {"model": model.id, "backbone": model.backbone, "target": target.id, "params": params}
    return JobRequest.model_validate(fields | {"name": model.name} | changes | fixed)
