"""Whether a shift looks hard, and what a second backbone's control says about it if so.

Judges that share the model's features share its mistakes. Two controls on different backbones
mostly do not, so the agreement that they lose between source and target shows the damage.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from adaptd_worker.features.second_view import SecondView
from adaptd_worker.linear.blend import Blender
from adaptd_worker.linear.control import Control, fit_control
from adaptd_worker.linear.neighbours import Graph


@dataclass(frozen=True)
class SecondOpinionConfig:
    # A shift is easy from this neighbour agreement, or this agreement with the class names.
    easy_neighbours: float
    easy_names: float
    # The controls are lost if they keep less of their agreement, and each one's neighbour
    # agreement is lower, than this.
    lost_agreement: float
    lost_neighbours: float
    least_skill: float  # on the source, as a share of the first backbone's, not to be weak
    weak_retention: float  # what a backbone of less skill keeps even where the first is right


def is_hard(blender: Blender, config: SecondOpinionConfig) -> bool:
    by_control = blender.by_control.argmax(1)
    named_alike = float((by_control == blender.by_names.argmax(1)).float().mean())
    if blender.has_names and named_alike >= config.easy_names:
        return False
    is_clustered = blender.graph.agreement(by_control) >= config.easy_neighbours
    return blender.has_one_label or not is_clustered or blender.may_merge_classes


@dataclass(frozen=True)
class SecondOpinion:
    view: SecondView
    first: Blender
    known_rows: Tensor
    config: SecondOpinionConfig

    @cached_property
    def control(self) -> Control:
        return fit_control(self.view.features, self.first.control.config)

    @property
    def reliability(self) -> float:
        """A backbone that is poor at the task says little by disagreeing."""
        skill = min(1.0, (self.control.skill + 0.01) / (self.first.control.skill + 0.01))
        return skill**4 if skill >= self.config.least_skill else 0.0

    @property
    def is_runner_up(self) -> bool:
        """Good enough to judge the first backbone, and not so good as to make up for it."""
        return bool(self.reliability) and self.control.skill < self.first.control.skill

    def retention(self, *, moved: bool, unchecked: float) -> float:
        """The share of their agreement on the source that the controls keep, by Cohen's kappa.

        `unchecked` is what is assumed where they cannot tell.
        """
        ours, theirs = self._target_labels(moved)
        if _chance_agreement(ours, theirs) > self.first.config.nearly_all:
            return unchecked
        # Controls that hardly agree on the source cannot vouch for each other anywhere.
        kept = min(1.0, max(0.0, _kappa(ours, theirs)) / max(_kappa(*self._source_labels), 0.3))
        if self.reliability:
            return kept**self.reliability
        return max(unchecked, min(1.0, kept / self.config.weak_retention))

    @cached_property
    def are_both_lost(self) -> bool:
        """Agreeing on one common label counts here, since the class mix may really have changed.

        With two classes it is never said, since any shift of the scores may be a change of mix.
        """
        config, first, (_, labels) = self.config, self.first, self._target_labels(False)
        chance = 1 / len(first.features.classes)
        if len(first.features.classes) == 2 or not self.reliability:
            return False
        on_target, on_source = (
            float((ours == theirs).float().mean()) - chance
            for ours, theirs in (self._target_labels(False), self._source_labels)
        )
        graph = Graph(self.control.model.embed(self._targets[1]), first.config.neighbours)
        clustered = max(first.graph.agreement(first.labels), graph.agreement(labels))
        return on_target < config.lost_agreement * on_source and clustered < config.lost_neighbours

    @cached_property
    def _targets(self) -> tuple[Tensor, Tensor]:
        """The same known items, in each view."""
        view = self.view
        shared = torch.isin(view.target_rows, self.known_rows)
        return self.first.features.target[view.target_rows[shared]], view.features.target[shared]

    @property
    def _source_labels(self) -> tuple[Tensor, Tensor]:
        ours = self.first.control.held_out[self.view.source_rows]
        return ours.argmax(1), self.control.held_out.argmax(1)

    def _target_labels(self, moved: bool) -> tuple[Tensor, Tensor]:
        first = self.first.control.model if moved else self.first.control.model + self.first.names
        ours, theirs = (
            model.logits(rows - rows.mean(0) + model.center if moved else rows).argmax(1)
            for model, rows in zip((first, self.control.model), self._targets, strict=True)
        )
        return ours, theirs


def _chance_agreement(ours: Tensor, theirs: Tensor) -> float:
    classes = int(max(ours.max(), theirs.max())) + 1
    return float(torch.dot(*(it.bincount(minlength=classes) / len(it) for it in (ours, theirs))))


def _kappa(ours: Tensor, theirs: Tensor) -> float:
    chance = _chance_agreement(ours, theirs)
    return (float((ours == theirs).float().mean()) - chance) / max(1 - chance, 1e-6)
