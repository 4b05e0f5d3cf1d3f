"""What a tally of predictions says about their accuracy, and about drift from the model's target.

A change counts only where chance does not explain it, so a small batch rarely raises an alarm.
"""

import math
from bisect import bisect
from typing import get_args

import numpy as np

from adaptd.schemas.measured import Z_SCORE, Interval
from adaptd.schemas.reference import Reference, Tally
from adaptd.schemas.report import Drift, Level

# Standard errors that a rise in strange items must pass. Traffic is looked at again and again.
BATCH_EVIDENCE, TRAFFIC_EVIDENCE = 1.8, 3.0
# Where `small`, `moderate` and `large` begin.
_CONTENT_LIMITS = (0.02, 0.05, 0.3)
_CLASS_MIX_LIMITS = (0.05, 0.15, 0.4)
# How far a share of unknown items may be off: a floor, and a part of the share itself.
_UNKNOWN_FLOOR, _UNKNOWN_PART = 0.02, 0.3
_MOST_LIFT = 0.1


def drift(tally: Tally, reference: Reference, evidence: float = BATCH_EVIDENCE) -> Drift:
    before = reference.tally
    content = max(
        _excess(tally.atypical, tally.count, before.atypical, before.count, evidence),
        _excess(tally.unknown, tally.count, before.unknown, before.count, evidence),
    )
    mix = _class_mix_change(tally, reference)
    by_content, by_mix = bisect(_CONTENT_LIMITS, content), bisect(_CLASS_MIX_LIMITS, mix)
    level = max(by_content, by_mix)
    # New content changes the mix of labels too, so it is the cause wherever it is clear.
    is_content = by_content >= min(level, 2)
    return Drift(
        level=get_args(Level)[level],
        cause="none" if not level else "content" if is_content else "class_mix",
        class_mix_change=mix,
        content_change=content,
    )


def confidence_scale(reference: Reference, measured: Interval | None) -> float:
    """What random labels on a model's own target have shown its confidences to be worth."""
    return measured.value / max(reference.known_accuracy.value, 1e-6) if measured else 1.0


def unseen_lift(tally: Tally, reference: Reference, change: Drift) -> float:
    """A model is surer of the items that it was adapted on than of new ones, and hardly more right.

    So this factor makes up for a small fall in confidence, and less so the more there is drift.
    """
    drifted = max(
        change.content_change / _CONTENT_LIMITS[-1], change.class_mix_change / _CLASS_MIX_LIMITS[-1]
    )
    fall = reference.known_accuracy.value / max(_known_confidence(tally), 1e-6) - 1
    return 1 + max(0.0, 1 - drifted) * min(_MOST_LIFT, max(0.0, fall))


def known_accuracy(
    tally: Tally, reference: Reference, change: Drift, measured: Interval | None
) -> Interval:
    """Of the items that have a class. Nothing vouches for the model on new content."""
    value = min(1.0, _known_confidence(tally) * confidence_scale(reference, measured))
    then, new = measured or reference.known_accuracy, change.content_change
    low = (1 - new) * value * then.low / max(then.value, 1e-6)
    value *= unseen_lift(tally, reference, change)
    return _clipped(value, low, value + then.high - then.value)


def unknown_share(tally: Tally, distinct: float | None = None) -> Interval:
    """`distinct` is the number of independent items, where rows repeat."""
    value = tally.unknown_probability / tally.count
    half_width = math.hypot(
        _UNKNOWN_FLOOR + _UNKNOWN_PART * value, _sampling(value, distinct or tally.count)
    )
    return _clipped(value, value - half_width, value + half_width)


def accuracy(
    tally: Tally, known: Interval, distinct: float | None = None, scale: float = 1.0
) -> Interval:
    """The mean confidence, as uncertain as `known` and the share of unknown items make it."""
    unknown = unknown_share(tally, distinct)
    with_class = 1 - unknown.value
    value = min(with_class, scale * tally.confidence / tally.count)
    below = with_class * (known.value - known.low), known.value * (unknown.high - unknown.value)
    above = with_class * (known.high - known.value), known.value * (unknown.value - unknown.low)
    noise = _sampling(value, distinct or tally.count)
    low, high = value - math.hypot(*below, noise), value + math.hypot(*above, noise)
    # Where there may be no unknown item at all, the upper end is that of the rest.
    return _clipped(value, low, high if unknown.low else max(high, known.high))


def _known_confidence(tally: Tally) -> float:
    return tally.confidence / max(tally.count - tally.unknown_probability, 1e-6)


def _excess(hits: int, count: int, hits_before: int, count_before: int, evidence: float) -> float:
    """The share of new items that would explain a rise in a rate; 0 if chance could.

    Only about half of a new class looks strange, so nothing is taken off a rise that is clear.
    """
    before, pooled = (
        hits_before / count_before,
        (hits + hits_before + 1) / (count + count_before + 2),
    )
    error = (pooled * (1 - pooled) * (1 / count + 1 / count_before)) ** 0.5
    rise = hits / count - before
    half_an_item = (1 / count + 1 / count_before) / 2  # or small counts would pass too easily
    return rise / (1 - before) if rise - half_an_item > evidence * error else 0.0


def _class_mix_change(tally: Tally, reference: Reference) -> float:
    """The total variation distance, less what two samples of one mix would show."""
    count, count_before = sum(tally.classes.values()), sum(reference.tally.classes.values())
    if not (count and count_before):
        return 0.0
    before = np.array(list(reference.class_mix.values()))
    now = np.array([tally.classes.get(label, 0) for label in reference.class_mix]) / count
    variances = before * (1 - before) * (1 / count + 1 / count_before)
    # The mean and the variance of |x| for a normal x.
    mean, variance = np.sqrt(2 / np.pi * variances).sum(), (1 - 2 / np.pi) * variances.sum()
    return max(0.0, float(np.abs(now - before).sum() - mean - variance**0.5) / 2)


def _sampling(share: float, count: float) -> float:
    return Z_SCORE * (max(0.0, share * (1 - share)) / count) ** 0.5


def _clipped(value: float, low: float, high: float) -> Interval:
    value = min(1.0, max(0.0, value))
    return Interval(value=value, low=max(0.0, min(low, value)), high=min(1.0, max(high, value)))
