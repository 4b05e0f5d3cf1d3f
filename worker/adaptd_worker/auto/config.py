"""Every tuned constant of `auto`, the estimate and teaching. A manifest records them.

Each field is explained where its type is defined. None of the values is derived. The comments say
which tasks of docs/benchmarks.md were looked at to set them; "by hand" means none.
"""

from dataclasses import dataclass

from adaptd_worker.assessment.baseline import BaselineConfig
from adaptd_worker.assessment.judges import EstimateConfig
from adaptd_worker.assessment.second_opinion import SecondOpinionConfig
from adaptd_worker.assessment.unknown import UnknownConfig
from adaptd_worker.linear.blend import BlendConfig
from adaptd_worker.linear.clusters import ClusterConfig
from adaptd_worker.linear.control import ControlConfig
from adaptd_worker.linear.merging import Group
from adaptd_worker.linear.names import NamesConfig
from adaptd_worker.teaching.space import TeachingConfig


@dataclass(frozen=True)
class TuningConfig:
    # Tuned on reviews.
    blocks: int = 3
    epochs: int = 3
    batch_size: int = 16
    learning_rate: float = 2e-4
    backbone_rate: float = 0.5
    tokens_per_text: int = 64
    # By hand.
    fewest_source_items: int = 1000
    fewest_in_a_class: int = 50
    most_items_an_epoch: int = 4000
    most_items: int = 10_000  # at up to 1.6 MB a text, their tokens fit the cache's default size


@dataclass(frozen=True)
class AutoConfig(BaselineConfig):
    # Tuned on six pairs of domains from office31, pacs and reviews.
    control: ControlConfig = ControlConfig(
        penalties=(0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
        shift_caution=4,
        untested_spread=3.0,
        prior_weight=0.5,
    )
    # Tuned on the easy grid, but `fewest_target_items` and `nearly_all`: by hand, `spreading`: on
    # the spoken digits, the two for snapping: on the solar cells, and the last three: on the
    # aerial photos, news, office31 and synthetic classes.
    names: NamesConfig = NamesConfig(least_standard_errors=3.0, shift_bonus=1.5)
    blend: BlendConfig = BlendConfig(
        clusters=ClusterConfig(source_mean_items=5.0, shrinkage=2.5),
        neighbours=10,
        rounds=6,
        cluster_scale=0.3,
        most_smoothing=0.9,
        agreement_needed=(0.6, 0.35),
        fewest_target_items=30,
        nearly_all=0.95,
        spreading=(3, 0.8),
        snapping_skill=0.75,
        snapping_agreement=0.15,
        restart_tolerance=0.015,
        suspected_class=Group(size=0.1, cohesion=0.25),
        restored_class=Group(size=0.5, cohesion=0.6),
    )
    # Tuned on the easy grid, but `unchecked_retention`: by hand.
    estimate: EstimateConfig = EstimateConfig(
        least_half_width=0.04,
        half_width_per_error=0.25,
        untested_half_width=0.4,
        unchecked_retention=0.3,
    )
    # Tuned on the easy, hard and weak grids.
    second_opinion: SecondOpinionConfig = SecondOpinionConfig(
        easy_neighbours=0.8,
        easy_names=0.85,
        lost_agreement=0.55,
        lost_neighbours=0.55,
        least_skill=0.75,
        weak_retention=0.5,
    )
    # Tuned on the open tasks and those grids, but the cluster counts and the last three: by hand.
    unknown: UnknownConfig = UnknownConfig(
        items_a_cluster=6,
        source_clusters=128,
        target_clusters=256,
        names_weight=4.0,
        sharpness=20.0,
        own_weight=0.5,
        unknown_level=0.6,
        score_level=0.52,
        cluster_levels=(0.7, 0.8),
        strange_level=0.45,
        least_strange_share=0.07,
        most_unknown_share=0.6,
        moved_class_ratio=0.15,
        highest_boundary=0.7,
        clear_level=0.8,
        trained_share=0.7,
        fewest_items=30,
        later_share=0.05,
        closed_shares=(0.003, 0.015),
    )
    # Tuned on the hard grid's six full image tasks and the third month of traffic.
    teaching: TeachingConfig = TeachingConfig(
        components=256,
        whitening=0.5,
        neighbours=5,
        smoothing_steps=4,
        smoothing=0.6,
        noise=0.1,
        covering_items=25,
        sharpness=8.0,
    )
    tuning: TuningConfig = TuningConfig()
