import math
from statistics import mean

import numpy as np
import pytest
import torch

from adaptd_worker.methods import cst
from adaptd_worker.methods.registry import STAGES
from adaptd_worker.methods.sam import ascent, sharpness_aware_step
from tests.methods import naive, synthetic
from tests.methods.naive import close, random_rows, shapes


@shapes
def test_cycle_loss_is_the_source_error_of_the_primal_ridge_fit(items, width):
    source, target, logits = (random_rows(items, columns) for columns in (width, width, 4))
    labels = torch.randint(4, (items,))
    u_s, u_t = ((rows / rows.norm(dim=1, keepdim=True)).numpy() for rows in (source, target))
    y_s, y_t = (np.eye(4)[each] - 1 / 4 for each in (labels, logits.argmax(1)))
    expected = u_s @ np.linalg.inv(u_t.T @ u_t + 0.001 * np.eye(width)) @ u_t.T @ y_t

    predicted = cst.ridge_predictions(source, target, torch.tensor(y_t), 0.001)
    np.testing.assert_allclose(predicted, expected, atol=1e-5)
    np.testing.assert_allclose(predicted.sum(1), 0, atol=1e-8)
    loss = cst.cycle_loss(source, labels, target, logits, 0.001)
    assert close(loss, ((expected - y_s) ** 2).mean())


def test_cycle_loss_ignores_feature_scale_and_trains_only_the_features():
    source, target, logits = (random_rows(6, 8).requires_grad_() for _ in range(3))
    labels = torch.arange(6)
    loss = cst.cycle_loss(source, labels, target, logits, 0.001)
    scales = torch.rand(6, 1) + 0.1
    assert close(
        cst.cycle_loss(source * scales, labels, target / scales, logits, 0.001), loss.item()
    )
    loss.backward()
    assert source.grad.any() and target.grad.any() and logits.grad is None


@shapes
@pytest.mark.parametrize("alpha", [1.3, 2.0])
def test_both_tsallis_forms_match_their_definitions(items, width, alpha):
    logits = random_rows(items, width)
    rows = naive.probabilities(logits)
    over_items = mean((1 - sum(p**alpha for p in row)) / (alpha - 1) for row in rows)
    assert close(cst.tsallis_over_items(logits, alpha), over_items)

    weighted = list(zip(naive.certainty(rows), rows, strict=True))
    ratios = sum(
        sum(w * row[k] ** alpha for w, row in weighted) / sum(w * row[k] for w, row in weighted)
        for k in range(width)
    )
    assert close(width * cst.tsallis_over_classes(logits, alpha), (width - ratios) / (alpha - 1))


def test_tsallis_limits():
    logits = random_rows(7, 5)
    gibbs = mean(map(naive.entropy, naive.probabilities(logits)))
    assert close(cst.tsallis_over_items(logits, 1.0), gibbs)
    assert close(cst.tsallis_over_items(logits, 1 + 1e-7), gibbs)
    assert close(cst.tsallis_over_items(1000 * torch.eye(5), 1.5), 0)
    assert close(cst.tsallis_over_classes(torch.zeros(7, 5), 1.9), (1 - 5**-0.9) / 0.9)


def test_a_class_that_no_item_could_have_leaves_the_gradient_finite():
    logits = torch.tensor([[300.0, 0, -300], [0, 300, -300]], requires_grad=True)
    cst.tsallis_over_classes(logits, 1.5).backward()
    assert logits.grad.isfinite().all()


def test_fixmatch_counts_only_sure_items_but_divides_by_all():
    weak, strong = torch.tensor([[9.0, 0], [0.2, 0], [0, 9]]), random_rows(3, 2)
    rows = naive.probabilities(strong)
    assert close(cst.fixmatch_loss(weak, strong, 0.97), -math.log(rows[0][0] * rows[2][1]) / 3)
    assert cst.fixmatch_loss(weak / 9, strong, 0.97) == 0


def test_sam_moves_by_its_radius_relative_to_the_weights():
    weights, gradients = ([random_rows(3, 2), random_rows(1, 4)] for _ in range(2))
    moves = ascent(weights, gradients, 0.5)
    relative = [(move / each).flatten() for move, each in zip(moves, weights, strict=True)]
    assert close(torch.cat(relative).norm(), 0.5)


@pytest.mark.parametrize("radius", [0.0, 0.5])
def test_sam_steps_from_the_start_with_the_gradient_further_up(radius):
    start = np.array([1.0, -2.0])
    weights = torch.tensor(start, requires_grad=True)
    optimizer = torch.optim.SGD([weights], lr=0.01)
    sharpness_aware_step(optimizer, lambda: {"quartic": weights.pow(4).sum()}, radius)
    gradient = 4 * start**3
    further = start + radius * start**2 * gradient / np.linalg.norm(abs(start) * gradient)
    np.testing.assert_allclose(weights.detach(), start - 0.01 * 4 * further**3)


@pytest.mark.parametrize("best", [0, 6])
def test_the_chosen_alpha_is_the_one_whose_pseudo_labels_carry_back(monkeypatch, best):
    shift = synthetic.shifted_clusters()
    unshifted = synthetic.Shift(shift.source, shift.source, shift.labels)
    [stage] = STAGES["cst"](synthetic.make("cst", unshifted, {"alpha": None}))
    refit = stage._refit_for_each_alpha

    def wrong_but_for_one(*arguments):
        right = refit(*arguments)
        logits = right.roll(1, dims=-1)
        logits[best] = right[best]
        return logits

    monkeypatch.setattr(stage, "_refit_for_each_alpha", wrong_but_for_one)
    stage.before_epoch(0)
    assert stage.alpha == cst.ALPHAS[best]


def test_indices_that_give_the_same_labels_tie_towards_the_largest():
    shift = synthetic.shifted_clusters()
    unshifted = synthetic.Shift(shift.source, shift.source, shift.labels)
    [stage] = STAGES["cst"](synthetic.make("cst", unshifted, {"alpha": None}))
    stage.before_epoch(0)
    assert stage.alpha == 2
