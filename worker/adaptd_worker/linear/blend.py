"""Self-training that leans on the target's clusters only as far as they are clusters."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from adaptd_worker.features.pooled import Features, sample_rows
from adaptd_worker.linear.clusters import ClusterConfig, Clusters
from adaptd_worker.linear.control import Control
from adaptd_worker.linear.merging import Group, has_merged
from adaptd_worker.linear.model import LinearModel
from adaptd_worker.linear.neighbours import Graph


@dataclass(frozen=True)
class BlendConfig:
    clusters: ClusterConfig
    neighbours: int
    rounds: int
    cluster_scale: float  # of the clusters' log odds, which are too sure
    most_smoothing: float  # the neighbours' weight in a pseudo-label, at full agreement
    # The neighbour agreement that adapting needs with a source of no skill, and of perfect skill.
    agreement_needed: tuple[float, float]
    fewest_target_items: int
    nearly_all: float  # a share of one label that leaves nothing to learn from
    spreading: tuple[int, float]  # the steps and the neighbours' share, for a model that is lost
    # Two classes have snapped to other clusters if a control of less skill ends with this much
    # more neighbour agreement than the source's true labels have.
    snapping_skill: float
    snapping_agreement: float
    restart_tolerance: float  # the neighbour agreement that a second start may lose
    # A class that the blend drops may be there if the control has such a group, and is taken to be
    # there if a second start ends with such a one.
    suspected_class: Group
    restored_class: Group


@dataclass(frozen=True)
class Blend:
    reweighted: LinearModel  # the control, moved to the target's estimated class mix
    clustered: LinearModel
    trust: float  # the share of `clustered` in the blend; the rest is `reweighted`
    logits: Tensor  # [sample, K], with each item left out of its own cluster

    @property
    def model(self) -> LinearModel:
        return self.reweighted * (1 - self.trust) + self.clustered * self.trust


class Blender:
    """Works on the target's `rows`. The class names' logits count in every round."""

    def __init__(
        self,
        features: Features,
        rows: Tensor,
        control: Control,
        names: LinearModel | None,
        config: BlendConfig,
    ) -> None:
        self.features, self.rows, self.control, self.config = features, rows, control, config
        self.names = control.model * 0 if names is None else names
        self.has_names = names is not None
        self._target = target = features.target[rows]
        self.graph = Graph(control.model.embed(target), config.neighbours)
        self.by_control, self.by_names = control.model.logits(target), self.names.logits(target)
        self.labels = (self.by_control + self.by_names).argmax(1)  # before adapting
        self._clusters = Clusters(features, control.model.center, target, config.clusters)

    @property
    def is_too_small(self) -> bool:
        return len(self.rows) < self.config.fewest_target_items

    @property
    def has_one_label(self) -> bool:
        return bool(self.labels.bincount().max() > self.config.nearly_all * len(self.labels))

    @property
    def weakness(self) -> str | None:
        """Why the target's pseudo-labels cannot be learned from, if they cannot."""
        most, least = self.config.agreement_needed
        if self.is_too_small:
            fewest = self.config.fewest_target_items
            return f"The target has fewer than {fewest} distinct items to learn from."
        if self.graph.agreement(self.labels) >= most + (least - most) * self.control.skill:
            return None
        if self.has_one_label:
            return "Nearly every target item gets the same label, which leaves nothing to learn."
        return (
            "Target items that look alike often get different labels, so learning from those "
            "labels could do harm. More source items for each class, more target items or another "
            "backbone may help."
        )

    def snapping(self, blend: Blend) -> str | None:
        """Why `blend` seems to follow something other than the classes, if it does.

        Any one split of the target fits two classes. It takes more than chance to fit many.
        """
        config, features = self.config, self.features
        if len(features.classes) > 2 or self.control.skill >= config.snapping_skill:
            return None
        rows = sample_rows(len(features.labels), len(self.rows))
        source = Graph(self.control.model.embed(features.source[rows]), config.neighbours)
        if blend.trust**0.5 < source.agreement(features.labels[rows]) + config.snapping_agreement:
            return None
        return (
            "The target splits far more cleanly than the source's two classes do, so that split "
            "may be about something else, and the model did not learn from it."
        )

    def self_train(self, start: Tensor | None = None, *, is_lost: bool = False) -> Blend:
        """From the logits `start`, or the control's.

        A lost model's labels say little one by one, so each round spreads them first.
        """
        logits = self.by_control if start is None else start
        for _ in range(self.config.rounds):
            logits = logits + self.by_names
            if is_lost:
                logits = self.graph.spread(logits.softmax(1), *self.config.spreading).log()
            blend = self.refit(logits)
            logits = blend.logits
        return blend

    @cached_property
    def usual(self) -> Blend:
        return self.self_train()

    @property
    def may_merge_classes(self) -> bool:
        usual = self._labels_by(self.usual)
        return has_merged(self.graph, self.labels, usual, self.config.suspected_class)

    def gains_from(self, start: Tensor) -> bool:
        """Unless neighbours agree clearly less under the blend from these logits.

        They always agree more once two classes are merged, so that does not count.
        """
        config, graph = self.config, self.graph
        usual, restarted = map(self._labels_by, (self.usual, self.self_train(start)))
        loss = graph.agreement(usual) - graph.agreement(restarted)
        is_parted = has_merged(graph, restarted, usual, config.restored_class)
        return is_parted or loss <= config.restart_tolerance

    def refit(self, logits: Tensor) -> Blend:
        """One round, on the pseudo-labels that `logits` give once they are smoothed."""
        config, control, belief = self.config, self.control, logits.softmax(1)
        trust = self.graph.agreement(belief.argmax(1)) ** 2
        labels = belief.lerp(self.graph.average(belief), config.most_smoothing * trust).argmax(1)
        clustered, by_clusters = self._clusters.fit(labels)
        # A weak control would follow the mix wherever its own mistakes push it.
        log_mix = (labels.bincount(minlength=logits.shape[1]) + 1).log()
        offset = control.skill**2 * (log_mix - control.prior)
        logits = (self.by_control + offset).lerp(config.cluster_scale * by_clusters, trust)
        clustered *= config.cluster_scale
        return Blend(control.model.with_offset(offset), clustered, trust, logits)

    def opinions(self, blend: Blend | None) -> list[Tensor]:
        """Two sets of probabilities for `rows`, which are reached by different routes."""
        if blend is None:  # the control, with the source's class mix and without it
            logits = [self.by_control, self.by_control - self.control.prior]
        else:
            full_strength = blend.logits / (1 - blend.trust * (1 - self.config.cluster_scale))
            logits = [blend.reweighted.logits(self._target), full_strength]
        return [(each + self.by_names).softmax(1) for each in logits]

    def _labels_by(self, blend: Blend) -> Tensor:
        return (blend.logits + self.by_names).argmax(1)
