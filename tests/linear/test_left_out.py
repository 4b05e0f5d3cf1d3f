"""The closed forms against fits that really leave an item out."""

import pytest
import torch
import torch.nn.functional as F

from adaptd_worker.linear.calibration import likeliest_scale, temperature_for
from adaptd_worker.linear.clusters import _left_out_distances
from adaptd_worker.linear.ridge import Ridge
from tests.assessment.shifts import World


@pytest.mark.parametrize("seed", range(3))
def test_the_controls_residuals_are_those_of_a_refit(seed):
    features, _ = World(seed, classes=3).task([4, 9, 20], [1, 1, 1])
    ridge, rows = Ridge(features), torch.arange(33)
    residuals = ridge.left_out_residuals(rows, ridge.rotated(rows), penalty=2.0)
    points = F.pad(F.normalize(features.source - ridge.center), (0, 1), value=1.0)
    targets, penalty = ridge.targets(rows), torch.diag(torch.tensor([2.0] * 32 + [0.0]))
    for row in (0, 7, 30):
        weights = (11 / features.counts)[features.labels, None] * (rows != row)[:, None]
        fit = torch.linalg.solve(
            points.T @ (weights * points) + penalty, points.T @ (weights * targets)
        )
        torch.testing.assert_close(
            residuals[row], targets[row] - points[row] @ fit, atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("seed", range(3))
def test_cluster_distances_are_those_of_a_refit(seed):
    world = World(seed, classes=3)
    points, labels = world.draw(world.means, [10, 20, 30])

    def whitening_and_means(keep):
        means = torch.stack([points[keep & (labels == k)].mean(0) for k in range(3)])
        residuals = (points - means[labels])[keep]
        root = torch.linalg.cholesky(residuals.T @ residuals + 20 * torch.eye(32))
        return root.inverse().T, means

    whitening, means = whitening_and_means(torch.ones(60, dtype=torch.bool))
    member = F.one_hot(labels).float()
    distances = _left_out_distances(points @ whitening, means @ whitening, member, member.sum(0))
    for row in (0, 15, 59):
        whitening, means = whitening_and_means(torch.arange(60) != row)
        expected = ((points[row] - means) @ whitening).square().sum(1)
        torch.testing.assert_close(distances[row], expected, rtol=1e-3, atol=0)


def test_the_scale_that_made_the_labels_is_found():
    random = torch.Generator().manual_seed(0)
    scores = torch.randn(20_000, 4, generator=random)
    labels = (2.5 * scores).softmax(1).multinomial(1, generator=random)[:, 0]
    assert likeliest_scale(scores, labels) == pytest.approx(2.5, rel=0.05)
    assert likeliest_scale(-scores, labels) < 0.01
    confidence = (scores / temperature_for(scores, 0.8)).softmax(1).amax(1)
    assert confidence.mean() == pytest.approx(0.8, abs=0.002)
