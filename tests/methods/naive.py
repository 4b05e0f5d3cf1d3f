"""Plain-Python arithmetic on lists, to check the tensor code against."""

import math

import pytest
import torch

# (items, classes or width); the last has more columns than rows.
shapes = pytest.mark.parametrize(("items", "width"), [(2, 2), (9, 3), (5, 12)])


def random_rows(items, width):
    return 2 * torch.randn(items, width, dtype=torch.float64)


def softmax(row, temperature=1.0):
    powers = [math.exp(value / temperature) for value in row]
    return [power / sum(powers) for power in powers]


def probabilities(logits, temperature=1.0):
    return [softmax(row, temperature) for row in logits.tolist()]


def entropy(row):
    return -sum(p * math.log(p) for p in row)


def certainty(rows):
    weights = [1 + math.exp(-entropy(row)) for row in rows]
    return [weight * len(rows) / sum(weights) for weight in weights]


def cosine(first, second):
    return math.fsum(a * b for a, b in zip(first, second, strict=True)) / (
        math.hypot(*first) * math.hypot(*second)
    )


def close(tensor, expected):
    return tensor.item() == pytest.approx(expected, rel=1e-5, abs=1e-7)
