"""Other features to blend on: the source moved onto the target, and two backbones joined."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.models.companion import join
from adaptd_worker.assessment.second_opinion import SecondOpinion
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.blend import Blender
from adaptd_worker.linear.control import Control
from adaptd_worker.linear.model import LinearModel
from adaptd_worker.linear.neighbours import Graph


@dataclass(frozen=True)
class View:
    features: Features
    control: Control
    names: LinearModel | None = None

    @classmethod
    def of(cls, blender: Blender) -> "View":
        return cls(blender.features, blender.control, blender.names if blender.has_names else None)

    def blender_like(self, other: Blender) -> Blender:
        return Blender(self.features, other.rows, self.control, self.names, other.config)

    def moved(self, rows: Tensor) -> "View":
        """With the source's mean on that of the target's `rows`."""
        features, model = self.features, self.control.model
        center = features.target[rows].mean(0)
        return View(
            replace(features, source=features.source + center - model.center),
            replace(self.control, model=replace(model, center=center)),
        )


@dataclass(frozen=True)
class Joined:
    view: View
    scale: float  # of the second backbone's features
    second_weight: float  # of its control, in the joint one

    def widened(self, model: LinearModel) -> LinearModel:
        """A model of the first backbone's features, made to read the joint ones."""
        return _widened(model, self.view.control.model.center, is_first=True)


def joined(blender: Blender, second: SecondOpinion, *, moved: bool) -> Joined:
    """Both backbones count alike in the clusters, and each control by what its labels tell."""
    views, rows = [View.of(blender), View(second.view.features, second.control)], blender.rows
    if moved:
        views = [view.moved(rows) for view in views]
    first, other = views
    targets = [view.features.target[rows] for view in views]
    centers = [view.control.model.center for view in views]
    radii = [_radius(target - center) for target, center in zip(targets, centers, strict=True)]
    scale = radii[0] / radii[1]
    features = Features(
        join(first.features.source, other.features.source, scale),
        first.features.labels,
        join(first.features.target, other.features.target, scale),
        first.features.classes,
    )
    center = torch.cat([centers[0], scale * centers[1]])
    graph = Graph(features.target[rows], blender.config.neighbours)
    told = [
        _information(view.control.model.logits(target).argmax(1), graph) ** 4 + 1e-9
        for view, target in zip(views, targets, strict=True)
    ]
    weight = told[1] / sum(told)
    ours = _widened(first.control.model, center, is_first=True)
    theirs = _widened(other.control.model, center, is_first=False)
    control = replace(
        first.control,
        model=ours * (1 - weight) + theirs * weight,
        held_out=first.control.held_out.lerp(other.control.held_out, weight),
    )
    names = first.names and _widened(first.names, center, is_first=True)
    return Joined(View(features, control, names), scale, weight)


def _widened(model: LinearModel, center: Tensor, *, is_first: bool) -> LinearModel:
    others = len(center) - len(model.center)
    weight = F.pad(model.weight, (0, others) if is_first else (others, 0))
    # Each half of a joint unit vector is about 1/√2 long.
    return LinearModel(center, weight * 2**0.5, model.bias)


def _radius(rows: Tensor) -> float:
    return max(float(rows.norm(dim=1).mean()), 1e-6)


def _information(labels: Tensor, graph: Graph) -> float:
    """Roughly, in nats, what an item's label tells of its neighbours'. A collapse tells nothing."""
    return graph.agreement(labels) * float(
        torch.special.entr(labels.bincount() / len(labels)).sum()
    )
