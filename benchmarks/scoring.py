"""Scores a finished job against the labels that the service never saw."""

import statistics

import numpy as np

from adaptd.schemas.jobs import Job
from benchmarks.results import Result
from benchmarks.session import Session
from benchmarks.tasks import Item

_WANTED_PRECISION = 0.95


def score(service: Session, job: Job, target: list[Item]) -> Result:
    rows, report = service.client.predictions(job.id), service.client.report(job.id)
    truth = np.array([item.label for item in target])
    right = truth == [row.label for row in rows]
    control_right = truth == [row.source_only_label for row in rows]
    confidence = np.array([row.confidence for row in rows])
    flagged = np.array([row.unknown for row in rows])
    by_confidence = right[np.argsort(-confidence, kind="stable")]
    precise = np.flatnonzero(
        by_confidence.cumsum() >= _WANTED_PRECISION * np.arange(1, len(rows) + 1)
    )
    result = {
        "accuracy": right.mean(),
        "control": control_right.mean(),
        "paired_error": (right.astype(float) - control_right).std(ddof=1) / len(truth) ** 0.5,
        "estimate": report.estimated_accuracy.model_dump(),
        "verdict": report.verdict,
        "chosen": next((each.method for each in report.candidates if each.chosen), None),
        "needs_labels": report.needs_labels,
        "flagged": flagged.mean(),
        "passable": (precise[-1] + 1) / len(rows) if len(precise) else 0.0,
        "automation_holds": [
            bool(
                row.precision.low <= right[confidence >= row.threshold].mean() <= row.precision.high
            )
            for row in report.automation
        ],
    }
    has_class = np.isin(truth, list(report.class_mix))
    if not has_class.all():
        recalls = [(right & ~flagged)[truth == name].mean() for name in set(truth[has_class])]
        result["h_score"] = statistics.harmonic_mean([np.mean(recalls), flagged[~has_class].mean()])
    return result


def print_honesty(results: list[Result]) -> None:
    estimates = [(result["estimate"], result["accuracy"]) for result in results]
    error = statistics.mean(abs(estimate["value"] - truth) for estimate, truth in estimates)
    covered = statistics.fmean(e["low"] <= truth <= e["high"] for e, truth in estimates)
    width = statistics.median(estimate["high"] - estimate["low"] for estimate, _ in estimates)
    warned = sum(result["needs_labels"] for result in results)
    poor = [result for result in results if result["accuracy"] < 0.6]
    unwarned = [result["task"] for result in poor if not result["needs_labels"]]
    holds = [each for result in results for each in result["automation_holds"]]
    flagged = [result["flagged"] for result in results]
    print(f"Estimate: off by {error:.1%}; interval covers {covered:.1%}, median width {width:.1%}")
    print(f"needs_labels: {warned} of {len(results)}; of {len(poor)} under 60%, not on {unwarned}")
    print(f"Automation intervals that hold: {sum(holds)} of {len(holds)}")
    print(f"Flagged unknown: mean {statistics.mean(flagged):.1%}, most {max(flagged):.1%}")
