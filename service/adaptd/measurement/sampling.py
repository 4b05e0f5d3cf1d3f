"""Which items to label next, and which of the labelled ones form a random sample."""

import hashlib

import numpy as np

# A person may skip this many items of the random order, and this share on top.
_FREE_SKIPS = 2
_SKIPPED_SHARE = 0.1


def random_order(dataset_id: str, usable: np.ndarray) -> np.ndarray:
    """The positions of a dataset's usable items, in an order that is the same for ever."""
    seed = int.from_bytes(hashlib.sha256(dataset_id.encode()).digest()[:4])
    # NumPy promises that RandomState, unlike Generator, gives the same stream in every version.
    order = np.random.RandomState(seed).permutation(len(usable))
    return order[usable[order]]


def labelled_head(order: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The labelled positions at the start of `order`, which someone has worked through.

    Labels chosen in other ways lie scattered over the whole order, some of them near its start.
    So the head ends at the likeliest change in the density of labels, and is empty unless that
    change beats an even scatter by the Bayesian information criterion.
    """
    places = np.flatnonzero(np.isin(order, labelled))
    lengths, counts = places + 1, np.arange(1, len(places) + 1)
    skipped = lengths - counts
    may_end = skipped <= np.minimum(counts, _FREE_SKIPS + _SKIPPED_SHARE * lengths)
    if not may_end.any():
        return order[:0]
    if may_end[-1]:
        return order[places]
    gain = (
        _log_likelihood(counts, lengths)
        + _log_likelihood(len(places) - counts, len(order) - lengths)
        - _log_likelihood(counts[-1:], np.array([len(order)]))
    )
    end = np.where(may_end, gain, -np.inf).argmax()
    return order[places[: end + 1]] if gain[end] > np.log(len(order)) else order[:0]


def teaching_order(rank: np.ndarray, confidence: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Unlabelled positions by rank, then those without one (NaN) by rising confidence."""
    order = np.lexsort((confidence, rank))
    return order[~np.isnan(confidence[order]) & ~np.isin(order, labelled)]


def _log_likelihood(hits: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Of a run of independent trials, at the rate that fits it best."""

    def x_log_x(x: np.ndarray) -> np.ndarray:
        return x * np.log(np.maximum(x, 1))

    return x_log_x(hits) + x_log_x(trials - hits) - x_log_x(trials)
