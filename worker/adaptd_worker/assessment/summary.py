"""The statistics by which a bundle stands in for the data that it was made from.

Each class has a mean in the source, in the target or in both, and all share one covariance. A
refresh without the source draws a stand-in from these Gaussians. Fingerprints tell which items the
model learned from, so that none of them ever scores it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from adaptd_worker.assessment.calibrated import Calibrated
from adaptd_worker.features.pooled import Features, sample_rows

_MOST_FACTORS = 192
# Far fewer factors than items, so that no item can be read back from them.
_ITEMS_A_FACTOR = 4
_FEWEST_TARGET_ITEMS = 3
_ROWS_FOR_COVARIANCE = 2048
_MOST_DRAWN = 4096
_MOST_MISTAKES = 0.2


@dataclass(frozen=True)
class Summary:
    means: Tensor  # [groups, d]
    labels: Tensor  # [groups]
    counts: Tensor  # [groups]
    factors: Tensor  # [r, d]: the covariance is factorsᵀ factors + diag(spreads²)
    spreads: Tensor  # [d]
    names: Tensor  # as `Features.names`, but empty where that is None
    trained_on: Tensor  # fingerprints of the items behind the untaught model
    taught: Tensor  # and of those that corrected it

    @classmethod
    def of(
        cls, source: Features, model: Calibrated, trained_on: Tensor, taught: Tensor
    ) -> "Summary":
        """Where the source is a poor guide, it stands only for classes that the target lacks."""
        decided, classes = model.decided, len(model.classes)
        pooled, labels = model.pooled[~decided.unknown], decided.label[~decided.unknown]
        is_common = labels.bincount(minlength=classes) >= _FEWEST_TARGET_ITEMS
        is_guide = model.decision.trust == 1 and not len(taught)
        # A stand-in source may have classes that teaching added and this model lacks.
        position = {name: index for index, name in enumerate(model.classes)}
        given = torch.tensor([position.get(name, -1) for name in source.classes])[source.labels]
        from_source = (given >= 0) & (~is_common[given] | is_guide)
        points = torch.cat([source.source[from_source], pooled[is_common[labels]]])
        kinds = torch.cat([given[from_source], classes + labels[is_common[labels]]])
        kinds, group, counts = kinds.unique(return_inverse=True, return_counts=True)
        means = torch.zeros(len(kinds), points.shape[1]).index_add_(0, group, points)
        means /= counts[:, None]
        rows = sample_rows(len(points), _ROWS_FOR_COVARIANCE)
        factors, spreads = _covariance(points[rows] - means[group[rows]])
        names = torch.zeros(0)
        if source.names is not None and source.classes == model.classes:
            names = source.names.mean(0, keepdim=True)
        return cls(means, kinds % classes, counts, factors, spreads, names, trained_on, taught)

    @property
    def learned_from(self) -> Tensor:
        return torch.cat([self.trained_on, self.taught])

    def draw_source(self, classes: list[str], target: Tensor, seed: int) -> Features:
        """Of those `classes` that have a mean."""
        random = torch.Generator().manual_seed(seed)
        counts = (self.counts * min(1, _MOST_DRAWN / int(self.counts.sum()))).ceil().long()
        group = torch.arange(len(counts)).repeat_interleave(counts)
        noise = torch.randn(len(group), len(self.factors), generator=random) @ self.factors
        noise += torch.randn(noise.shape, generator=random) * self.spreads
        centres = torch.zeros_like(self.means).index_add_(0, group, noise) / counts[:, None]
        present, labels = self.labels[group].unique(return_inverse=True)
        order = torch.randperm(len(group), generator=random)
        return Features(
            ((self.means - centres)[group] + noise)[order],
            labels[order],
            target,
            [classes[label] for label in present.tolist()],
            self.names[:, present] if len(self.names) else None,
        )


def with_mistakes(stand_in: Features, share: float) -> Features:
    """Shuffles the labels of that share of each class.

    Gaussians lack the doubtful items of a real source. A model of them alone is so sure of itself
    that it learns little from a new target. With two classes, mistakes would make any clean split
    of the target look like snapping.
    """
    if len(stand_in.classes) == 2:
        return stand_in
    share, labels = min(share, _MOST_MISTAKES), stand_in.labels.clone()
    rows = torch.cat([members[: int(share * len(members))] for members in stand_in.by_class])
    labels[rows] = labels[rows[sample_rows(len(rows), len(rows))]]
    return replace(stand_in, labels=labels)


def fingerprints(digests: Iterable[str]) -> Tensor:
    """40 bits of each content hash."""
    return torch.tensor([int(digest[:10], 16) for digest in digests], dtype=torch.long)


def _covariance(residuals: Tensor) -> tuple[Tensor, Tensor]:
    residuals = residuals / len(residuals) ** 0.5
    rank = min(_MOST_FACTORS, len(residuals) // _ITEMS_A_FACTOR, residuals.shape[1])
    factors = residuals[:0]
    if rank:
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            _, spreads, axes = torch.svd_lowrank(residuals, rank)
        factors = (axes * spreads).T
    return factors, (residuals.square().sum(0) - factors.square().sum(0)).clamp_min(0).sqrt()
