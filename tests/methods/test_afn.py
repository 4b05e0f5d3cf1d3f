import math
from statistics import mean

import torch
import torch.nn.functional as F
from torch.testing import assert_close

from adaptd_worker.methods.afn import l2_preserving_dropout
from adaptd_worker.methods.hafn import hard_penalty
from adaptd_worker.methods.safn import stepwise_penalty
from tests.methods.naive import close, random_rows, shapes


def test_dropout_keeps_the_expected_squared_norm_and_not_the_mean():
    feature = torch.tensor([1.0, -2.0, 3.0])
    dropped = l2_preserving_dropout(feature.expand(100_000, 3), 0.3)
    assert_close(dropped.square().sum(1).mean(), feature.square().sum(), rtol=0.01, atol=0)
    assert_close(dropped.mean(0), 0.7**0.5 * feature, rtol=0.01, atol=0)


@shapes
def test_the_stepwise_penalty_is_constant_and_only_lengthens(items, width):
    features = random_rows(items, width).requires_grad_()
    penalty = stepwise_penalty(features, 0.3)
    assert close(penalty, 0.09)
    penalty.backward()
    assert_close(features.grad, -2 * 0.3 / items * F.normalize(features))
    stepped = features - features.grad
    assert (stepped.norm(dim=1) > features.norm(dim=1)).all()
    assert_close(F.normalize(stepped), F.normalize(features))


@shapes
def test_the_hard_penalty_matches_its_definition(items, width):
    features = random_rows(items, width)
    expected = (mean(math.hypot(*row) for row in features.tolist()) - 25) ** 2
    assert close(hard_penalty(features, 25), expected)


def test_the_hard_penalty_constrains_only_the_mean():
    assert hard_penalty(torch.tensor([[20.0, 0], [0, 30]]), 25) == 0
