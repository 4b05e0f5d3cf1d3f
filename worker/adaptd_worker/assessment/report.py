"""Builds a report from a model's answers, and puts its verdict into words."""

from dataclasses import dataclass, field, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.measurement import drift
from adaptd.measurement.correction import USABLE_ACCURACY
from adaptd.schemas import report
from adaptd.schemas.measured import Interval
from adaptd_worker.assessment.answers import Answers
from adaptd_worker.assessment.automation import automation_table
from adaptd_worker.features.pooled import sample_rows
from adaptd_worker.linear.kmeans import kmeans, spread_out

_LISTED_ITEMS, _LISTED_A_GROUP = 24, 6
_MOST_GROUPS, _ITEMS_A_GROUP = 8, 25
_NOTABLE_SHARE = 0.05
# A shift that may leave less accuracy than this also hides items of no class, until labels tell.
_TRUSTED_ACCURACY, _TELLING_LABELS = 0.75, 25
_UNINFORMATIVE_WIDTH = 0.3
_EMPTY = report.Picture(source=[], target=[])


@dataclass(frozen=True)
class Origin:
    """What a report says of how its model came about. Without the source, some of it is empty."""

    is_adapted: bool
    findings: list[str]
    source_class_mix: dict[str, float]
    shift: report.Shift
    candidates: list[report.Candidate] = field(default_factory=list)
    source_accuracy: dict[str, report.ClassAccuracy] = field(default_factory=dict)
    projection: report.Projection | None = None
    control_labels: Tensor | None = None
    taught: int = 0
    is_measured: bool = False

    def with_labels(self, count: int) -> "Origin":
        if not count:
            return self
        findings = [f"The model learned from {count:,} target labels.", *self.findings]
        return replace(self, is_adapted=True, findings=findings, taught=count)


def assess(
    answers: Answers,
    pooled: Tensor,
    known_accuracy: Interval,
    origin: Origin,
    duplicates: report.Duplicates,
    scale: float = 1.0,
    lift: float = 1.0,
) -> report.Report:
    """`scale` is what the confidences are known to be worth. `lift` raises the estimate alone."""
    tally, decided, repeats = answers.tally, answers.decided, answers.target.repeats
    # Repeats weigh in the figures, but are one piece of evidence.
    distinct = float(repeats.sum() ** 2 / repeats.square().sum())
    estimate = drift.accuracy(tally, known_accuracy, distinct, scale * lift)
    unknown_share = drift.unknown_share(tally, distinct)
    warning = _warning(estimate, known_accuracy, unknown_share, origin)
    unknown = decided.unknown.nonzero()[:, 0]
    strangest = unknown[decided.unknown_probability[unknown].argsort(descending=True, stable=True)]
    bins = (10 * decided.confidence).long().clamp(max=9)
    return report.Report(
        verdict="adapted" if origin.is_adapted else "source_only",
        needs_labels=warning is not None,
        reason="\n".join(filter(None, [warning, _reason(answers, origin)])),
        estimated_accuracy=estimate,
        unknown_share=unknown_share,
        unknown_groups=_unknown_groups(answers, pooled, unknown),
        automation=automation_table(answers, estimate, known_accuracy, scale),
        taught=origin.taught,
        candidates=origin.candidates,
        class_mix=answers.class_mix,
        source_class_mix=origin.source_class_mix,
        shift=origin.shift,
        source_accuracy=origin.source_accuracy,
        duplicates=duplicates,
        unfamiliar=report.Unfamiliar(
            count=tally.unknown, items=answers.listed(strangest[:_LISTED_ITEMS])
        ),
        least_sure=answers.listed(decided.confidence.argsort(stable=True)[:_LISTED_ITEMS]),
        confidence_histogram=bins.bincount(repeats, 10).long().tolist(),
        projection=origin.projection or report.Projection(before=_EMPTY, after=_EMPTY),
    )


def _warning(
    estimate: Interval, known: Interval, unknown_share: Interval, origin: Origin
) -> str | None:
    has_labels = origin.is_measured or origin.taught >= _TELLING_LABELS
    is_vouched_for = has_labels and known.high - known.low < _UNINFORMATIVE_WIDTH
    if estimate.low >= USABLE_ACCURACY and (known.low >= _TRUSTED_ACCURACY or is_vouched_for):
        return None
    if known.low >= USABLE_ACCURACY > estimate.low and unknown_share.value >= _NOTABLE_SHARE:
        cause = f"about {unknown_share.value:.0%} of the items seem to belong to no class"
    elif estimate.low >= USABLE_ACCURACY:
        cause = f"its accuracy could be {estimate.low:.0%}, or less if some items have no class"
    else:
        cause = f"its accuracy could be anywhere from {estimate.low:.0%} to {estimate.high:.0%}"
    return f"Label a sample before you use this model: {cause}."


def _reason(answers: Answers, origin: Origin) -> str:
    sentences, tally = list(origin.findings), answers.tally
    if origin.is_adapted and origin.control_labels is not None:
        changed = answers.target.repeats[answers.decided.label != origin.control_labels].sum()
        share = float(changed) / tally.count
        sentences.append(f"It differs from the source-only model on {share:.1%} of items.")
    if tally.unknown >= _NOTABLE_SHARE * tally.count:
        share = tally.unknown / tally.count
        sentences.append(f"{share:.0%} of items are flagged unknown, and count as wrong.")
    return " ".join(sentences) or "It is the same model as its parent."


def _unknown_groups(answers: Answers, pooled: Tensor, unknown: Tensor) -> list[report.UnknownGroup]:
    """The tightest first: a missing class is tight, and stray items are not."""
    if not len(unknown):
        return []
    points = F.normalize(pooled[unknown] - pooled.mean(0), dim=1)
    sample = points[sample_rows(len(points))]
    count = max(1, min(_MOST_GROUPS, len(points) // _ITEMS_A_GROUP))
    centroids = kmeans(sample, sample[spread_out(sample, count, seed=0)])
    likeness, group = (points @ centroids.T).max(1)
    by_likeness = likeness.argsort(descending=True, stable=True)
    members = [by_likeness[group[by_likeness] == each] for each in torch.unique(group)]
    return [
        report.UnknownGroup(
            count=int(answers.target.repeats[unknown[rows]].sum()),
            items=answers.listed(unknown[rows[:_LISTED_A_GROUP]]),
        )
        for rows in sorted(members, key=lambda rows: -float(likeness[rows].mean()))
    ]
