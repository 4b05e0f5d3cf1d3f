"""A model before it has seen any target label: fitted to the source, or inherited from a parent."""

from dataclasses import dataclass, replace

from torch import Tensor

from adaptd.errors import InvalidInput
from adaptd.measurement.drift import drift
from adaptd.models.decision import Decision
from adaptd.schemas.reference import Reference
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.assessment.calibrated import Calibrated
from adaptd_worker.assessment.report import Origin
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.features.feature_map import FeatureMap
from adaptd_worker.features.pooled import Features
from adaptd_worker.jobs.data import JobData
from adaptd_worker.jobs.orders import TrainOrder
from adaptd_worker.jobs.stored_model import StoredModel


@dataclass(frozen=True)
class Untaught:
    model: Calibrated
    features: FeatureMap
    source: Features  # as the model reads it; drawn from a summary if inherited
    trained_on: Tensor  # fingerprints
    origin: Origin


def can_inherit(parent: StoredModel, order: TrainOrder, data: JobData) -> bool:
    """Whether the parent's bundle is the best start. Otherwise the job fits the source again."""
    reference = parent.manifest.reference
    if reference is None and data.source is None:
        raise InvalidInput(
            "This model's bundle is of format 1, which holds no summary of its source, and that "
            "source has been deleted. Post a job with a source.",
            code="source_needed",
        )
    if reference is None or order.parent is None:
        return False
    has_lost_labels = reference.taught and not any(each for _, each in order.parent.earlier_targets)
    return _has_same_target(parent, data) or data.source is None or bool(has_lost_labels)


def inherit(parent: StoredModel, data: JobData, config: AutoConfig, seed: int) -> Untaught:
    """On its own target the parent stays as it was before teaching. On another it adapts."""
    summary, reference, decision = parent.summary, parent.manifest.reference, parent.decision
    assert summary and reference and parent.manifest.decision
    source = summary.draw_source(parent.manifest.labels, parent.pooled, seed)
    origin = Origin(reference.is_adapted, [], reference.source_class_mix, reference.shift)
    if _has_same_target(parent, data):
        classes = parent.manifest.labels[: parent.manifest.decision.head_classes]
        untaught = Decision(decision.head, decision.novelty, trust=decision.trust)
        model = Calibrated(untaught, classes, parent.pooled, reference.untaught_accuracy)
        return Untaught(model, parent.features, source, summary.trained_on, origin)

    baseline = Baseline.establish(source, lambda: None, config, seed)
    # In place of a second opinion, the parent's holds as far as the content has not changed.
    retention = _retention(parent, reference, config)
    estimate = replace(config.estimate, unchecked_retention=retention)
    is_hard = baseline.is_hard or decision.trust < 1 or reference.taught > 0
    baseline = replace(baseline, is_hard=is_hard, config=replace(config, estimate=estimate))
    selection = fit_auto(baseline, None)
    findings = ["The model was adapted from its parent's bundle alone.", *selection.findings]
    origin = replace(origin, is_adapted=True, findings=findings, candidates=selection.candidates)
    model = Calibrated.of(selection, baseline)
    return Untaught(model, parent.features, source, summary.learned_from, origin)


def _has_same_target(parent: StoredModel, data: JobData) -> bool:
    return parent.manifest.data_hashes["target"] == data.target.items.sha256


def _retention(parent: StoredModel, reference: Reference, config: AutoConfig) -> float:
    """A stand-in drawn from the parent's own labels never shows the parent's mistakes."""
    chance = 1 / len(parent.manifest.labels)
    skill = max(0.0, reference.known_accuracy.value - chance) / (1 - chance)
    changed = drift(parent.answers.tally, reference).content_change
    return skill**2 * (1 - changed * (1 - config.estimate.unchecked_retention))
