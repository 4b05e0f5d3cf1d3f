"""Every tuned constant of `auto`, of the control and of the estimate. A manifest records them.

Each part's fields are explained where its type is defined. None of the values is derived:

- "tuned on six pairs" means on six pairs of domains from office31, pacs and reviews;
- "tuned on the grid" means adjusted after a look at all 72 easy tasks of docs/benchmarks.md;
- "set by hand" means never compared with another value.
"""

from dataclasses import dataclass

from adaptd_worker.assessment.judges import EstimateConfig
from adaptd_worker.linear.clusters import ClusterConfig
from adaptd_worker.linear.control import ControlConfig
from adaptd_worker.linear.names import NamesConfig


@dataclass(frozen=True)
class BlendConfig:
    # Tuned on six pairs.
    rounds: int = 6
    cluster_scale: float = 0.3  # of the clusters' log odds, which are too sure
    most_smoothing: float = 0.9  # the neighbours' weight in a pseudo-label, at full agreement
    # The neighbour agreement that adapting needs with a source of no skill, and of perfect skill.
    agreement_needed: tuple[float, float] = (0.6, 0.35)
    # Set by hand.
    fewest_target_items: int = 30
    nearly_all: float = 0.95  # a share of one label that leaves nothing to learn from


@dataclass(frozen=True)
class TuningConfig:
    # Tuned on reviews.
    blocks: int = 3
    epochs: int = 3
    batch_size: int = 16
    learning_rate: float = 2e-4
    backbone_rate: float = 0.5
    tokens_per_text: int = 64
    # Set by hand.
    fewest_source_items: int = 1000
    fewest_in_a_class: int = 50
    most_items_an_epoch: int = 4000
    most_items: int = 10_000  # at up to 1.6 MB a text, their tokens fit the cache's default size


@dataclass(frozen=True)
class AutoConfig:
    # Tuned on six pairs.
    control: ControlConfig = ControlConfig(
        penalties=(0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
        shift_caution=4,
        untested_spread=3.0,
        prior_weight=0.5,
    )
    # Tuned on the grid.
    clusters: ClusterConfig = ClusterConfig(source_mean_items=5.0, shrinkage=2.5)
    names: NamesConfig = NamesConfig(least_standard_errors=3.0, shift_bonus=1.5)
    neighbours: int = 10
    estimate: EstimateConfig = EstimateConfig(
        least_half_width=0.04, half_width_per_error=0.3, untested_half_width=0.4
    )
    blend: BlendConfig = BlendConfig()
    tuning: TuningConfig = TuningConfig()
