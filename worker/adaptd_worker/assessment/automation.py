"""How many items pass each threshold of confidence, and how many of those are right."""

import math

from adaptd.schemas.measured import Interval, wilson_interval
from adaptd.schemas.report import Automation
from adaptd_worker.assessment.answers import Answers

_THRESHOLDS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99)


def automation_table(
    answers: Answers, overall: Interval, known: Interval, scale: float
) -> list[Automation]:
    """Precision is the mean confidence, which may be off by the ratio that the estimate may be.

    The higher the threshold, the fewer items of no class pass, and the more `known` applies.
    """
    confidence, repeats, table = answers.decided.confidence, answers.target.repeats, []
    for threshold in _THRESHOLDS:
        weights = repeats * (confidence >= threshold)
        if not (count := int(weights.count_nonzero())):
            break
        value = min(1.0, scale * float(weights @ confidence / weights.sum()))
        bounds = [_scaled(value, estimate) for estimate in (overall, known)]
        low, high = ((1 - threshold) * a + threshold * b for a, b in zip(*bounds, strict=True))
        noise = wilson_interval(value, count)
        high = math.ceil(count * max(high, noise.high)) / count  # a whole number of items is right
        precision = Interval(value=value, low=min(low, noise.low), high=min(1.0, high))
        share = float(weights.sum() / repeats.sum())
        table.append(Automation(threshold=threshold, share=share, precision=precision))
    return table


def _scaled(precision: float, estimate: Interval) -> tuple[float, float]:
    """With as few hits, and as few mistakes, as the interval allows."""
    hits = estimate.low / max(estimate.value, 1e-6)
    mistakes = (1 - estimate.high) / max(1 - estimate.value, 1e-6)
    return precision * hits, 1 - (1 - precision) * mistakes
