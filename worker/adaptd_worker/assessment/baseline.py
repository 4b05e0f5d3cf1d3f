"""What every job finds out before it adapts, whatever its method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from adaptd_worker.assessment.judges import EstimateConfig
from adaptd_worker.assessment.second_opinion import SecondOpinion, SecondOpinionConfig, is_hard
from adaptd_worker.assessment.unknown import UnknownConfig, UnknownItems, find_unknown
from adaptd_worker.features.pooled import Features, sample_rows
from adaptd_worker.features.second_view import SecondView
from adaptd_worker.linear.blend import BlendConfig, Blender
from adaptd_worker.linear.control import Control, ControlConfig, fit_control
from adaptd_worker.linear.names import NamesConfig, name_model
from adaptd_worker.training.fitted import Fitted

CONTROL = "source_only"


@dataclass(frozen=True)
class BaselineConfig:
    control: ControlConfig
    names: NamesConfig
    blend: BlendConfig
    unknown: UnknownConfig
    second_opinion: SecondOpinionConfig
    estimate: EstimateConfig


@dataclass(frozen=True)
class Baseline:
    features: Features
    control: Control
    unknown: UnknownItems
    blender: Blender  # on a sample of the items that have a class
    is_hard: bool
    second: SecondOpinion | None  # asked for only on a hard shift
    config: BaselineConfig

    @classmethod
    def establish(
        cls,
        features: Features,
        second_view: Callable[[], SecondView | None],
        config: BaselineConfig,
        seed: int,
    ) -> "Baseline":
        control = fit_control(features, config.control)
        names = name_model(features, control.model.center, config.names)
        unknown = find_unknown(features, control, names, config.unknown)
        rows = unknown.known_rows[sample_rows(len(unknown.known_rows), seed=seed)]
        blender = Blender(features, rows, control, names, config.blend)
        hard = is_hard(blender, config.second_opinion)
        view = second_view() if hard else None
        second = None
        if view is not None:
            second = SecondOpinion(view, blender, unknown.known_rows, config.second_opinion)
        return cls(features, control, unknown, blender, hard, second, config)

    @cached_property
    def fitted(self) -> Fitted:
        return Fitted.linear(CONTROL, self.control.model, self.features)

    def unknown_to(self, fitted: Fitted) -> UnknownItems:
        """Trained blocks give other features, on which as many items are found again."""
        if not len(fitted.tail):
            return self.unknown
        control = fit_control(fitted.features, self.config.control)
        return find_unknown(fitted.features, control, None, self.config.unknown, self.unknown)
