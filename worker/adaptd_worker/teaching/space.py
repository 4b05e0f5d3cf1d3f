"""The coordinates in which a label spreads to the items around it."""

from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.features.pooled import sample_rows
from adaptd_worker.linear.kmeans import kmeans, spread_out
from adaptd_worker.linear.neighbours import most_similar

_ROWS_FOR_AXES = 2048
_MOST_SMOOTHED = 16_384  # more rows are mostly labelled, and the graph's cost is quadratic
_LEAST_MIXING = 0.5
_CONSTANT = 0.2  # a coordinate that all items share, so that labels also correct the class mix


@dataclass(frozen=True)
class TeachingConfig:
    components: int  # the target's principal axes that are kept
    whitening: float  # 0 leaves the axes' variances, 1 evens the large ones out
    neighbours: int
    smoothing_steps: int
    smoothing: float  # the neighbours' weight in each step
    noise: float  # the variance of a label about its neighbours'
    covering_items: int
    sharpness: float  # turns the regression's scores into the logits that the model is fitted to


class Space:
    """The target's principal components, averaged over its graph of nearest neighbours."""

    def __init__(self, pooled: Tensor, config: TeachingConfig) -> None:
        self.config, self.center = config, pooled.mean(0)
        unit = F.normalize(pooled - self.center, dim=1)
        sample = unit[sample_rows(len(unit), _ROWS_FOR_AXES)]
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            _, spreads, axes = torch.svd_lowrank(sample, min(config.components, *sample.shape))
        variances = spreads.square() / (sample.square().sum() / min(sample.shape) + 1e-9)
        self.axes = axes * (variances + 1) ** (-config.whitening / 2)
        self.components = unit @ self.axes  # linear in the features, so a model can read them
        smoothed = self._smooth(F.normalize(self.components, dim=1))
        self.points = F.normalize(F.pad(smoothed, (0, 1), value=_CONSTANT), dim=1)

    @cached_property
    def regions(self) -> tuple[Tensor, Tensor]:
        """Each item's region of the target, and its cosine to the middle of that."""
        start = self.points[spread_out(self.points, self.config.covering_items, seed=0)]
        likeness, region = (self.points @ kmeans(self.points, start).T).max(1)
        return region, likeness

    def among_own(self, labelled: Tensor, own: int) -> Tensor:
        """Without the rows past the first `own`, unless they mix with those."""
        others = labelled[labelled >= own]
        if not len(others):
            return labelled
        unit = F.normalize(self.components, dim=1)
        found = most_similar(unit[:own], unit, min(len(unit), self.config.neighbours + 1))[1]
        # Where two samples are of one kind, each is as often a neighbour as its size suggests.
        mixing = (found[:, 1:] >= own).float().mean() * len(unit) / len(others)
        return labelled if mixing >= _LEAST_MIXING else labelled[labelled < own]

    def coverage(self, labelled: Tensor) -> float:
        """The share of items whose region has a label."""
        region = self.regions[0]
        return float(torch.isin(region, region[labelled]).float().mean())

    def covariance(self, labelled: Tensor) -> Tensor:
        """(XᵀX / noise + I)⁻¹: that of the weights in Bayesian linear regression."""
        points = self.points[labelled].double()
        precision = points.T @ points / self.config.noise + torch.eye(points.shape[1])
        return torch.linalg.inv(precision).float()

    def _smooth(self, points: Tensor) -> Tensor:
        config, count = self.config, len(points)
        if not config.neighbours < count <= _MOST_SMOOTHED:
            return points
        found = most_similar(points, points, config.neighbours + 1)[1][:, 1:]
        edges = torch.stack(
            [torch.arange(count).repeat_interleave(found.shape[1]), found.flatten()]
        )
        edges = torch.cat([edges, edges.flip(0)], 1)
        weights = config.smoothing / edges[0].bincount()[edges[0]]
        average = torch.sparse_coo_tensor(edges, weights, (count, count), check_invariants=False)
        smoothed = points
        for _ in range(config.smoothing_steps):
            smoothed = (1 - config.smoothing) * points + average @ smoothed
        return F.normalize(smoothed, dim=1)
