import math
from statistics import mean

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from adaptd_worker.methods import cdan, coral, dann, mcc, shot
from adaptd_worker.methods.entropy import certainty_weights, entropy
from adaptd_worker.methods.self_training import surest_of_each_class
from tests.methods import naive, synthetic
from tests.methods.naive import close, random_rows, shapes


@shapes
def test_entropies_match_their_definitions(items, width):
    logits = random_rows(items, width).requires_grad_()
    rows = naive.probabilities(logits)
    assert entropy(logits).tolist() == pytest.approx([naive.entropy(row) for row in rows])
    assert certainty_weights(logits).tolist() == pytest.approx(naive.certainty(rows))
    assert not certainty_weights(logits).requires_grad
    assert close(shot.diversity(logits), naive.entropy(np.mean(rows, axis=0)))


def test_reversal_is_the_identity_with_a_negated_growing_gradient():
    values, upstream = random_rows(3, 2).requires_grad_(), random_rows(3, 2)
    passed = dann.reverse_gradient(values, 0.4)
    passed.backward(upstream)
    assert passed.equal(values)
    assert_close(values.grad, -0.4 * upstream)
    assert [dann.ramp(step, 1000) for step in (0, 1000, 10**5)] == pytest.approx(
        [0, 0.4621, 1], 1e-4
    )


def test_the_domain_loss_is_a_weighted_binary_cross_entropy():
    scores, weights = torch.randn(6), torch.rand(6)
    source = [1 / (1 + math.exp(-score)) for score in scores.tolist()]
    losses = [-math.log(p if row < 3 else 1 - p) for row, p in enumerate(source)]
    assert close(dann.domain_loss(scores), mean(losses))
    assert close(dann.domain_loss(scores, weights), np.dot(losses, weights.tolist()) / 6)


def test_the_randomized_map_keeps_the_outer_products_geometry():
    features, probabilities = torch.randn(4, 5), torch.randn(4, 3).softmax(1)
    exact = cdan.multilinear_map(features, probabilities)
    assert_close(exact[2], torch.outer(probabilities[2], features[2]).flatten())
    maps = torch.randn(5, 200_000), torch.randn(3, 200_000)
    sketch = cdan.randomized_map(features, probabilities, *maps)
    assert_close(sketch @ sketch.T, exact @ exact.T, rtol=0.05, atol=0.05)


def test_cdan_trains_through_the_randomized_map(monkeypatch):
    monkeypatch.setattr(cdan, "_WIDEST_PRODUCT", 1)
    task, events = synthetic.make("cdan", synthetic.shifted_clusters(), {"epochs": 1}), []
    synthetic.train("cdan", task, emit=events.append)
    assert min(event.values["domain"] for event in events) < 0.9 * events[0].values["domain"]


@shapes
def test_class_confusion_matches_its_definition(items, width):
    logits = random_rows(items, width)
    rows = naive.probabilities(logits)
    matrix = sum(w * np.outer(row, row) for w, row in zip(naive.certainty(rows), rows, strict=True))
    assert close(mcc.class_confusion(logits), 1 - mean(matrix.diagonal() / matrix.sum(1)))


@shapes
def test_coral_matches_its_definition(items, width):
    source, target = random_rows(items, width), random_rows(items, width)
    gap = np.cov(source.numpy(), rowvar=False) - np.cov(target.numpy(), rowvar=False)
    assert close(coral.covariance_gap(source, target), (gap**2).sum() / width**2)
    means = [rows.numpy().mean(0) for rows in (source, target)]
    assert close(coral.mean_gap(source, target), math.dist(*means) ** 2 / width)


def test_shot_leaves_the_source_classifier_alone():
    params = synthetic.brief("shot", source_epochs=0)
    task = synthetic.make("shot", synthetic.shifted_clusters(), params)
    before = synthetic.weights_of(task.network.head.classifier)
    synthetic.train("shot", task)
    assert synthetic.same_weights(before, synthetic.weights_of(task.network.head.classifier))


def test_self_training_keeps_the_surest_of_every_class():
    logits = torch.tensor([[9.0, 0], [8, 0], [7, 0], [6, 0], [0, 0.1]])
    assert surest_of_each_class(logits, 0.5).tolist() == [0, 1, 4]
