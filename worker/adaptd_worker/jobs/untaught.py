"""A model before it has seen any target label: fitted to the source, or inherited from a parent."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from adaptd.catalog.request import JobRequest
from adaptd.datasets.stored import StoredDataset
from adaptd.errors import InvalidInput
from adaptd.measurement.drift import drift
from adaptd.models.decision import Decision
from adaptd.schemas.reference import Reference
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.assessment.calibrated import Calibrated
from adaptd_worker.assessment.report import Origin
from adaptd_worker.assessment.selection import Selection
from adaptd_worker.assessment.summary import fingerprints, with_mistakes
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.features.feature_map import FeatureMap
from adaptd_worker.features.language import is_foreign_to
from adaptd_worker.features.pooled import Features
from adaptd_worker.jobs.data import JobData
from adaptd_worker.jobs.orders import TrainOrder
from adaptd_worker.jobs.stored_model import StoredModel

_FROM_BUNDLE = "The model was adapted from its parent's bundle alone."
_FOREIGN = (
    "The model reads only English, and most of the target is not English, so it learned nothing "
    "from it. Post a job with a source, which takes a multilingual backbone."
)


@dataclass(frozen=True)
class Untaught:
    model: Calibrated
    features: FeatureMap
    source: Features  # as the model reads it; drawn from a summary if inherited
    trained_on: Tensor  # fingerprints
    origin: Origin


def can_inherit(parent: StoredModel, order: TrainOrder, data: JobData) -> bool:
    """Whether the parent's bundle is the best start. Otherwise the job fits the source again."""
    if parent.manifest.reference is None:
        obstacle = "This model's bundle is of format 1, which holds no summary of its source"
    elif _asks_for_another_fit(order.request, parent.manifest.request):
        obstacle = "The job changes how its model was trained, which takes the model's source"
    else:
        return data.source is None or _has_same_target(parent, data) or _lacks_labels(parent, order)
    if data.source is None:
        raise InvalidInput(
            f"{obstacle}, and that source is gone. Post a job with a source.", code="source_needed"
        )
    return False


def inherit(parent: StoredModel, order: TrainOrder, data: JobData, config: AutoConfig) -> Untaught:
    """On its own target the parent is as before teaching, if that can be redone. Else it adapts."""
    seed = order.request.seed
    summary, reference, decision = parent.summary, parent.manifest.reference, parent.decision
    assert summary and reference and parent.manifest.decision
    source = summary.draw_source(parent.manifest.labels, parent.pooled, seed)
    origin = Origin(reference.is_adapted, [], reference.source_class_mix, reference.shift)
    if _has_same_target(parent, data) and not _lacks_labels(parent, order):
        classes = parent.manifest.labels[: parent.manifest.decision.head_classes]
        untaught = Decision(decision.head, decision.novelty, trust=decision.trust)
        model = Calibrated(untaught, classes, parent.pooled, reference.untaught_accuracy)
        return Untaught(model, parent.features, source, summary.trained_on, origin)

    retention = _retention(parent, reference, config)
    if is_foreign_to(parent.manifest.backbone.name, data.target.items):
        retention = min(retention, config.estimate.unchecked_retention)
        baseline = _unchecked_baseline(source, retention, config, seed, is_doubted=True)
        selection = Selection.of_control(baseline, _FOREIGN)
        origin = replace(origin, findings=selection.findings)
    else:
        doubtful = with_mistakes(source, 1 - reference.known_accuracy.value)
        is_doubted = decision.trust < 1 or reference.taught > 0
        baseline = _unchecked_baseline(doubtful, retention, config, seed, is_doubted=is_doubted)
        selection = fit_auto(baseline, None)
        origin = replace(origin, is_adapted=True, findings=[_FROM_BUNDLE, *selection.findings])
    origin = replace(origin, candidates=selection.candidates)
    model = Calibrated.of(selection, baseline)
    return Untaught(model, parent.features, source, summary.learned_from, origin)


def _unchecked_baseline(
    source: Features, retention: float, config: AutoConfig, seed: int, *, is_doubted: bool
) -> Baseline:
    """`retention` takes the place of a second opinion. A doubted shift counts as hard."""
    config = replace(config, estimate=replace(config.estimate, unchecked_retention=retention))
    baseline = Baseline.establish(source, lambda: None, config, seed)
    return replace(baseline, is_hard=baseline.is_hard or is_doubted)


def _asks_for_another_fit(request: JobRequest, earlier: dict[str, Any]) -> bool:
    return (
        request.method != earlier.get("method")
        or request.trainable_blocks not in (None, earlier.get("trainable_blocks"))
        or any(earlier.get("params", {}).get(name) != it for name, it in request.params.items())
    )


def _lacks_labels(parent: StoredModel, order: TrainOrder) -> bool:
    """Whether only the bundle still knows what the parent was taught.

    A few labels that are missing from a dataset at hand were taken back on purpose.
    """
    if not (parent.summary and order.parent and len(taught := parent.summary.taught)):
        return False
    present: list[str] = []
    labelled: list[str] = []
    for folder, labels in [*order.parent.earlier_targets, (order.target, order.taught)]:
        digests = StoredDataset(folder).digests
        present += filter(None, digests)
        labelled += filter(None, map(digests.__getitem__, labels))
    is_present, is_labelled = (torch.isin(taught, fingerprints(it)) for it in (present, labelled))
    return not is_present.all() or bool(is_labelled.float().mean() < 0.5)


def _has_same_target(parent: StoredModel, data: JobData) -> bool:
    return parent.manifest.data_hashes["target"] == data.target.items.sha256


def _retention(parent: StoredModel, reference: Reference, config: AutoConfig) -> float:
    """The parent's estimate holds as far as the content has not changed.

    A stand-in drawn from the parent's own labels never shows the parent's mistakes.
    """
    chance = 1 / len(parent.manifest.labels)
    skill = max(0.0, reference.known_accuracy.value - chance) / (1 - chance)
    changed = drift(parent.answers.tally, reference).content_change
    return skill**2 * (1 - changed * (1 - config.estimate.unchecked_retention))
