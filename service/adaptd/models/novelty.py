"""Whether an item belongs to no class, and whether it is unlike the model's target.

An item's familiarity is a sum over witnesses, each the best match among some prototypes: the
classes' weights, the source's clusters, the class names. It is averaged with the familiarity of the
target's clusters near the item, which stand in for its neighbours.
"""

import copy
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from adaptd.models.manifest import NoveltyShape


class Novelty(nn.Module):
    source_center: Tensor
    target_center: Tensor
    centroids: Tensor  # [clusters, width]: the directions of the target's clusters
    centroid_familiarity: Tensor
    least_likeness: Tensor  # below this cosine to every cluster, an item mostly stands alone
    boundary: Tensor  # the familiarity of even odds
    slope: Tensor
    typical_likeness: Tensor  # [classes]: below this cosine to every cluster, an item is atypical

    def __init__(self, shape: NoveltyShape, classes: int) -> None:
        super().__init__()
        self.shape = shape
        self.witnesses = nn.ModuleList(nn.Linear(shape.width, count) for count in shape.prototypes)
        sizes = {
            "source_center": (shape.width,),
            "target_center": (shape.width,),
            "centroids": (shape.clusters, shape.width),
            "centroid_familiarity": (shape.clusters,),
            "least_likeness": (),
            "boundary": (),
            "slope": (),
            "typical_likeness": (classes,),
        }
        for name, size in sizes.items():
            self.register_buffer(name, torch.zeros(size))

    def forward(self, pooled: Tensor) -> Tensor:
        """The log odds of no class."""
        return self.slope * (self.boundary - self.familiarity(pooled))

    def for_classes(self, classes: int) -> Self:
        """A copy that has yet to learn what is typical of each."""
        other = copy.deepcopy(self)
        other.typical_likeness = torch.zeros(classes)
        return other

    def testimony(self, pooled: Tensor) -> Tensor:
        """[items, witnesses]"""
        points = F.normalize(pooled[:, : self.shape.width] - self.source_center, dim=1)
        return torch.stack([witness(points).amax(1) for witness in self.witnesses], 1)

    def likeness(self, pooled: Tensor) -> Tensor:
        """The cosine to each of the target's clusters."""
        points = F.normalize(pooled[:, : self.shape.width] - self.target_center, dim=1)
        return points @ self.centroids.T

    def familiarity(self, pooled: Tensor) -> Tensor:
        own = self.testimony(pooled).sum(1)
        likeness = F.pad(self.likeness(pooled) - self.least_likeness, (0, 1))
        weights = (self.shape.sharpness * likeness).softmax(1)
        nearby = weights[:, :-1] @ self.centroid_familiarity + weights[:, -1] * own
        return nearby + self.shape.own_weight * (own - nearby)

    def is_atypical(self, pooled: Tensor, label: Tensor) -> Tensor:
        return self.likeness(pooled).amax(1) < self.typical_likeness[label]
