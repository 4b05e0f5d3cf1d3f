"""How unsure predictions are. `logits` are [B, K]."""

from torch import Tensor


def entropy(logits: Tensor) -> Tensor:
    """Of each row, in nats."""
    log_probabilities = logits.log_softmax(-1)
    return -(log_probabilities.exp() * log_probabilities).sum(-1)


def certainty_weights(logits: Tensor) -> Tensor:
    """1 + e^−H for each row, rescaled to a mean of 1 and without gradient."""
    weights = 1 + (-entropy(logits.detach())).exp()
    return weights / weights.mean(-1, keepdim=True)
