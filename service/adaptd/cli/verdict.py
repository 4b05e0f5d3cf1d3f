"""A report, and what labels have measured, in a few lines."""

from adaptd.schemas.labels import LearningCurve
from adaptd.schemas.report import Drift, Interval, Measured, Report
from adaptd.schemas.traffic import Traffic, TrafficSummary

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
        lines.append(_drift(report.drift))
    lines += [f"Shift: {report.shift.level}", _class_mix(report.class_mix)]
    if report.automation:
        lines.append("Confidence  Passes  Precision")
    return lines + [
        f"{f'≥ {row.threshold:.3f}':>10}  {row.share:6.1%}  {_interval(row.precision)}"
        for row in report.automation
    ]


def describe_batch(report: Report) -> list[str]:
    """The part of a bulk prediction's report that is about its items, and not about the model."""
    lines = _estimates(report)
    return lines + (describe_measured(report.measured) if report.measured else [])


def describe_traffic(traffic: Traffic) -> list[str]:
    if not traffic.start:
        return [f"{traffic.model} has answered no /predict call in the time that is kept."]
    return [
        f"{traffic.model}: {traffic.count:,} items since {traffic.start:%Y-%m-%d %H:%M} UTC",
        *_estimates(traffic),
        f"{traffic.period.title() + ' (UTC)':16}  {'Items':>11}  Accuracy  Unknown  Drift",
        *map(_period, traffic.periods),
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


def _estimates(batch: Report | TrafficSummary) -> list[str]:
    named = {
        "Estimated accuracy": batch.estimated_accuracy,
        "Items of no class": batch.unknown_share,
    }
    lines = [f"{name}: {_interval(interval)}" for name, interval in named.items() if interval]
    return [*lines, *([_drift(batch.drift)] if batch.drift else []), _class_mix(batch.class_mix)]


def _period(period: TrafficSummary) -> str:
    accuracy, unknown = (
        f"{interval.value:.1%}" if interval else "-"
        for interval in (period.estimated_accuracy, period.unknown_share)
    )
    level = period.drift.level if period.drift else "-"
    return (
        f"{period.start:%Y-%m-%d %H:%M}  {period.count:11,}  {accuracy:>8}  {unknown:>7}  {level}"
    )


def _drift(drift: Drift) -> str:
    causes = {
        "none": "",
        "content": f". At least {drift.content_change:.0%} of the items are of a new kind",
        "class_mix": f". The same kinds of item, but {drift.class_mix_change:.0%} in other classes",
    }
    return f"Drift: {drift.level}{causes[drift.cause]}"


def _class_mix(class_mix: dict[str, float]) -> str:
    mix = sorted(class_mix.items(), key=lambda entry: -entry[1])
    return f"Class mix: {_first([f'{label} {share:.0%}' for label, share in mix]) or '-'}"


def _first(entries: list[str]) -> str:
    more = len(entries) - _LISTED_CLASSES
    return ", ".join(entries[:_LISTED_CLASSES] + [f"and {more} more"] * (more > 0))


def _interval(interval: Interval) -> str:
    return f"{interval.value:.1%} (90% interval {interval.low:.1%} to {interval.high:.1%})"
