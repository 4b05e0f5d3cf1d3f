"""Corrects a job's report with the random labels given since."""

import numpy as np

from adaptd.measurement.evidence import Answers, Evidence
from adaptd.measurement.intervals import ENOUGH_LABELS, combine
from adaptd.schemas.measured import Z_SCORE, Interval
from adaptd.schemas.report import Automation, Comparison, Report

USABLE_ACCURACY = 0.6  # which the interval's low end must reach


def corrected(report: Report, evidence: Evidence) -> Report:
    if not len(sample := evidence.sample):
        return report
    estimate, independent = report.estimated_accuracy, not report.taught
    accuracy = _precision(evidence, 0, estimate, independent) or estimate
    # Rows of high confidence have few labels each, but rest on the same evidence as the estimate.
    is_refuted = not estimate.low <= accuracy.value <= estimate.high

    def corrected_row(row: Automation) -> Automation:
        prior = None if is_refuted else row.precision
        precision = _precision(evidence, row.threshold, prior, independent) or prior or accuracy
        return row.model_copy(update={"precision": precision})

    no_class, size = int(evidence.has_no_class(sample).sum()), evidence.held_out.exists.sum()
    unknown_share = combine(report.unknown_share, no_class, len(sample), independent=independent)
    needs_labels, reason = _verdict(report, accuracy, evidence)
    changes = {
        "estimated_accuracy": accuracy,
        "measured_on": len(sample),
        "needs_labels": needs_labels,
        "reason": reason,
        "unknown_share": _within_known(unknown_share, no_class, len(sample), size),
        "automation": list(map(corrected_row, report.automation)),
        "comparison": report.comparison and _compared(report.comparison, evidence),
    }
    return report.model_copy(update=changes)


def _precision(
    evidence: Evidence, threshold: float, estimate: Interval | None, independent: bool
) -> Interval | None:
    """The share of right labels at or above a confidence; None if the sample has no such item.

    The sample measures the held-out answers. What the predictions gain over those by keeping
    the labels that were taught is known exactly, and is added.
    """
    truth, held_out, shown = evidence.truth, evidence.held_out, evidence.shown
    passes_held_out = held_out.confidence >= threshold
    passes_shown = (shown.confidence >= threshold) & held_out.exists
    sample = evidence.sample[passes_held_out[evidence.sample]]
    if not len(sample) or not passes_shown.any():
        return None
    right = passes_held_out & (held_out.label == truth)
    gain = ((passes_shown & (shown.label == truth)).sum() - right.sum()) / passes_shown.sum()
    scale = passes_held_out.sum() / passes_shown.sum()
    hits = int(right[sample].sum())
    prior = estimate and _mapped(estimate, 1 / scale, -gain / scale)
    share = combine(prior, hits, len(sample), independent=independent)
    return _mapped(_within_known(share, hits, len(sample), int(passes_held_out.sum())), scale, gain)


def _mapped(interval: Interval, scale: float, shift: float) -> Interval:
    return Interval(**{end: np.clip(at * scale + shift, 0, 1) for end, at in interval})


def _within_known(interval: Interval, hits: int, count: int, size: int) -> Interval:
    """The labelled items leave only so much open, and nothing once all of them are labelled."""
    least, most = hits / size, (hits + size - count) / size
    return Interval(**{end: np.clip(at, least, most) for end, at in interval})


def _verdict(report: Report, accuracy: Interval, evidence: Evidence) -> tuple[bool, str]:
    count, sample = len(evidence.sample), evidence.sample
    right = (evidence.held_out.label[sample] == evidence.truth[sample]).sum()
    warning, rest = "", report.reason
    if report.needs_labels:
        warning, _, rest = report.reason.partition("\n")
    span = f"accuracy is between {accuracy.low:.0%} and {accuracy.high:.0%}"
    if accuracy.low < USABLE_ACCURACY:
        is_open = count < ENOUGH_LABELS or accuracy.value >= USABLE_ACCURACY
        step = "Label more random items" if is_open else "Label items to teach it, and refine"
        warning = f"Do not rely on this model yet: {span}. {step}."
    elif count >= ENOUGH_LABELS:
        warning = ""
    finding = f"It is right on {right} of {count} randomly chosen items, so its {span}."
    return bool(warning), "\n".join(filter(None, [warning, f"{rest} {finding}".strip()]))


def _compared(comparison: Comparison, evidence: Evidence) -> Comparison:
    """McNemar's test on the items that neither model has learned from."""
    sample = evidence.sample[evidence.parent.exists[evidence.sample]]
    truth, no_class = evidence.truth[sample], evidence.has_no_class(sample)

    def is_right(answers: Answers) -> np.ndarray:
        return np.where(answers.unknown[sample], no_class, answers.label[sample] == truth)

    def accuracy(answers: Answers, estimate: Interval) -> Interval:
        hits = int((answers.label[sample] == truth).sum())
        return combine(estimate, hits, len(sample), independent=False)

    ours, theirs = is_right(evidence.held_out), is_right(evidence.parent)
    wins, losses = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    is_clear = abs(wins - losses) > Z_SCORE * (wins + losses) ** 0.5
    if len(sample) < ENOUGH_LABELS and not is_clear:
        return comparison
    changes = {
        "accuracy": accuracy(evidence.held_out, comparison.accuracy),
        "parent_accuracy": accuracy(evidence.parent, comparison.parent_accuracy),
        "measured_on": len(sample),
        "switch": wins > losses if is_clear else comparison.switch and wins >= losses,
        "reason": f"Of {len(sample)} random items it mends {wins} of its parent's answers and "
        f"spoils {losses}. The difference is {'beyond' if is_clear else 'within'} chance.",
    }
    return comparison.model_copy(update=changes)
