"""A report, and what labels have measured, in a few lines."""

from adaptd.schemas.labels import LearningCurve
from adaptd.schemas.report import Interval, Measured, Report

_LISTED_CLASSES = 6


def describe_report(report: Report) -> list[str]:
    first, *rest = report.reason.split("\n")
    verdict = f"{report.verdict}, needs labels" if report.needs_labels else report.verdict
    basis = f", with {report.measured_on} random labels" if report.measured_on else ""
    lines = [
        f"Verdict: {verdict}. {first}",
        *rest,
        f"Estimated accuracy: {_interval(report.estimated_accuracy)}{basis}",
    ]
    if report.measured:
        lines += describe_measured(report.measured)
    if report.unknown_share:
        lines.append(f"Items of no class: {_interval(report.unknown_share)}")
    if report.comparison:
        advice = "switch" if report.comparison.switch else "keep the parent"
        lines.append(f"Against {report.comparison.parent}: {advice}. {report.comparison.reason}")
    if report.drift:
        lines.append(f"Drift: {report.drift.level}")
    mix = sorted(report.class_mix.items(), key=lambda entry: -entry[1])
    shares = _first([f"{label} {share:.0%}" for label, share in mix])
    lines += [f"Shift: {report.shift.level}", f"Class mix: {shares}"]
    if report.automation:
        lines.append("Confidence  Passes  Precision")
    return lines + [
        f"{f'≥ {row.threshold:.3f}':>10}  {row.share:6.1%}  {_interval(row.precision)}"
        for row in report.automation
    ]


def describe_measured(measured: Measured) -> list[str]:
    line = f"Measured accuracy: {_interval(measured.accuracy_interval)} on {measured.count} labels"
    if measured.source_only_accuracy is not None:
        line += f"; without adaptation {measured.source_only_accuracy:.1%}"
    weakest = sorted(
        (score.recall, label, "-" if score.precision is None else f"{score.precision:.0%}")
        for label, score in measured.per_class.items()
        if score.recall is not None
    )
    scores = [f"{label} {precision}/{recall:.0%}" for recall, label, precision in weakest]
    return [line, f"Precision/recall, weakest first: {_first(scores)}"]


def describe_curve(curve: LearningCurve) -> list[str]:
    steps = [f"{point.taught} labels {point.accuracy.value:.1%}" for point in curve.points]
    return [f"Learning curve: {' → '.join(steps)}", curve.advice]


def _first(entries: list[str]) -> str:
    more = len(entries) - _LISTED_CLASSES
    return ", ".join(entries[:_LISTED_CLASSES] + [f"and {more} more"] * (more > 0))


def _interval(interval: Interval) -> str:
    return f"{interval.value:.1%} (90% interval {interval.low:.1%} to {interval.high:.1%})"
