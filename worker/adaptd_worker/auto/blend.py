"""Self-training that leans on the target's clusters only as far as they are clusters."""

from dataclasses import dataclass

from torch import Tensor

from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.clusters import Clusters
from adaptd_worker.linear.control import Control
from adaptd_worker.linear.model import LinearModel
from adaptd_worker.linear.neighbours import Graph


@dataclass(frozen=True)
class Blend:
    reweighted: LinearModel  # the control, moved to the target's estimated class mix
    clustered: LinearModel
    trust: float  # the share of `clustered` in the blend; the rest is `reweighted`
    held_out: Tensor  # [m, K]: the blend's log odds at full strength, each target item left out

    @property
    def model(self) -> LinearModel:
        return self.reweighted * (1 - self.trust) + self.clustered * self.trust


def blend(
    features: Features,
    control: Control,
    target: Tensor,
    graph: Graph,
    by_control: Tensor,
    by_names: Tensor,
    config: AutoConfig,
) -> Blend:
    """`by_names` [m, K] is added to every round's logits, and is no part of the result."""
    clusters = Clusters(features, control.model.center, target, config.clusters)
    logits, scale = by_control, config.blend.cluster_scale
    for _ in range(config.blend.rounds):
        belief = (logits + by_names).softmax(1)
        trust = graph.agreement(belief.argmax(1)) ** 2
        labels = belief.lerp(graph.average(belief), config.blend.most_smoothing * trust).argmax(1)
        clustered, by_clusters = clusters.fit(labels)
        # A weak control would follow the mix wherever its own mistakes push it.
        log_mix = (labels.bincount(minlength=len(features.classes)) + 1).log()
        offset = control.skill**2 * (log_mix - control.prior)
        logits = (by_control + offset).lerp(scale * by_clusters, trust)
    held_out = logits / (1 - trust + trust * scale)
    return Blend(control.model.with_offset(offset), clustered * scale, trust, held_out)
