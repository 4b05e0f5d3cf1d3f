"""An interval for a share, from random labels and an estimate made without them.

From ENOUGH_LABELS on, the interval holds 90% of the time however wrong the estimate is. It is
Pratt's (1963): a share is ruled out when the count of hits lies outside the 90% of counts that
speak most for it against the prior. The prior only decides where the interval is short.

Fewer labels cannot vouch for much, so they update the estimate, unless they contradict it.
"""

import numpy as np

from adaptd.schemas.measured import COVERAGE, Z_SCORE, Interval, wilson_interval

ENOUGH_LABELS = 20
_MANY_LABELS = 300  # beyond which no estimate adds anything
_DOUBT = 0.5  # the prior chance that the estimate says nothing
_CONTRADICTION = 0.02  # a tail probability
_LEAST_SPREAD = 0.01
_STEPS = 400
_SHARES = (np.arange(_STEPS) + 0.5) / _STEPS
_FLAT = np.full(_STEPS, 1 / _STEPS)


def from_labels(hits: int, count: int) -> Interval:
    """Wilson's interval holds 90% of the time only on average, which shows in a small sample."""
    if count > _MANY_LABELS:
        return wilson_interval(hits / count, count)
    return _pratt(_binomial(count), _FLAT, hits, hits / count)


def combine(
    estimate: Interval | None, hits: int, count: int, *, independent: bool = True
) -> Interval:
    """`independent` is false if the estimate has seen these labels, which must not count twice."""
    if estimate is None or count > _MANY_LABELS or (count >= ENOUGH_LABELS and not independent):
        return from_labels(hits, count)
    likelihood, prior = _binomial(count), _density(estimate)
    if count >= ENOUGH_LABELS:
        prior = (1 - _DOUBT) * prior + _DOUBT * _FLAT
        return _pratt(likelihood, prior, hits, _summary(prior * likelihood[:, hits]).value)
    expected = prior @ likelihood
    if min(expected[: hits + 1].sum(), expected[hits:].sum()) < _CONTRADICTION:
        return from_labels(hits, count)
    if independent:
        return _summary(prior * likelihood[:, hits])
    return min(
        estimate, from_labels(hits, count), key=lambda interval: interval.high - interval.low
    )


def _binomial(count: int) -> np.ndarray:
    """The chance of each number of hits at each share: [shares, count + 1]."""
    hits = np.arange(count + 1)
    log_factorial = np.log(np.maximum(hits, 1)).cumsum()
    log_ways = log_factorial[-1] - log_factorial - log_factorial[::-1]
    shares = _SHARES[:, None]
    return np.exp(log_ways + hits * np.log(shares) + (count - hits) * np.log1p(-shares))


def _density(estimate: Interval) -> np.ndarray:
    """Half a normal on each side of the value, since an estimate's interval may be lopsided."""
    sides = np.where(
        estimate.value > _SHARES, estimate.value - estimate.low, estimate.high - estimate.value
    )
    spread = np.maximum(sides / Z_SCORE, _LEAST_SPREAD)
    density = np.exp(-0.5 * ((_SHARES - estimate.value) / spread) ** 2) / spread
    return density / density.sum()


def _summary(density: np.ndarray) -> Interval:
    quantiles = [(1 - COVERAGE) / 2, 0.5, (1 + COVERAGE) / 2]
    low, value, high = np.searchsorted(density.cumsum() / density.sum(), quantiles)
    return Interval(value=_SHARES[value], low=low / _STEPS, high=(high + 1) / _STEPS)


def _pratt(likelihood: np.ndarray, prior: np.ndarray, hits: int, value: float) -> Interval:
    support = likelihood / (prior @ likelihood)
    more_typical = (likelihood * (support > support[:, [hits]])).sum(axis=1)
    kept = np.flatnonzero(more_typical < COVERAGE)
    low, high = kept[0] / _STEPS, (kept[-1] + 1) / _STEPS
    return Interval(value=min(max(value, low), high), low=low, high=high)
