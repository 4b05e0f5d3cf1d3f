"""How good scores are, and the factors that turn them into honest probabilities."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor

_SPREADS = (1e-3, 100.0)  # the range searched, for the scaled scores
_HALVINGS = 16


def likeliest_scale(scores: Tensor, labels: Tensor, offset: Tensor | float = 0.0) -> float:
    """The s under which softmax(s · scores + offset) makes `labels` likeliest.

    Labels are smoothed by 1 / (n + 2), after Platt (1999), so that a few right answers cannot
    justify certainty. Scores that say nothing about the labels get next to 0.
    """
    count, classes = scores.shape
    if not count:
        return 0.0
    scores = scores - scores.mean(1, keepdim=True)
    observed = (F.one_hot(labels, classes) * scores).sum() * (1 - 1 / (count + 2))
    # The likelihood is concave, and peaks where the expected score is the observed one.
    return _least(scores, lambda s: ((s * scores + offset).softmax(1) * scores).sum() >= observed)


def balanced_accuracy(scores: Tensor, labels: Tensor) -> float:
    """The mean recall of the classes that occur in `labels`."""
    right = scores.argmax(1) == labels
    return min(1.0, float((right / labels.bincount()[labels]).sum()) / len(labels.unique()))


def temperature_for(logits: Tensor, accuracy: float) -> float:
    """The temperature at which the mean confidence is `accuracy`.

    Confidence cannot fall below chance, and must still tell items apart near it.
    """
    accuracy = max(accuracy, 1.1 / logits.shape[1])
    return 1 / _least(logits, lambda s: (s * logits).softmax(1).amax(1).mean() >= accuracy)


def _least(scores: Tensor, is_enough: Callable[[float], Tensor]) -> float:
    low, high = (each / spread(scores) for each in _SPREADS)
    for _ in range(_HALVINGS):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def spread(scores: Tensor) -> float:
    """How far an item's scores typically lie from their mean; never zero."""
    return max(float(scores.var(1, correction=0).mean().sqrt()), 1e-6)
