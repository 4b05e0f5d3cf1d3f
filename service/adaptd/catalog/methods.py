"""Each method's name, options and limits, declared once."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from adaptd.catalog.backbones import Modality
from adaptd.catalog.options import InputOptions, TrainingOptions

Depth = int | Literal["all"]


@dataclass(frozen=True)
class PaperRecipe:
    """A paper's own settings for one modality. It always trains every block."""

    backbone: str
    params: dict[str, Any]


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    summary: str
    options: type[InputOptions]
    paper: str | None = None
    modalities: tuple[Modality, ...] = ("image", "text")
    min_blocks: int = 0
    trains_blocks: bool = True
    needs_vision_transformer: bool = False
    # Defaults that change when backbone blocks are trained, since a step then costs far more.
    deep_params: dict[str, Any] = field(default_factory=dict)
    paper_recipes: dict[Modality, PaperRecipe] = field(default_factory=dict)


class SelfTrainingOptions(TrainingOptions):
    target_weight: float = Field(1.0, ge=0, le=100, description="Weight of the pseudo-label loss")


_DEEP = {"epochs": 4, "steps_per_epoch": 40, "batch_size": 16}

METHODS = {
    method.name: method
    for method in (
        Method(
            "auto",
            "Automatic",
            "Tries several candidates and chooses without target labels; keeps the source-only "
            "model when the evidence is weak.",
            InputOptions,
            trains_blocks=False,
        ),
        Method(
            "source_only",
            "Source only",
            "Trains on the source labels and ignores the target.",
            TrainingOptions,
            deep_params=_DEEP,
        ),
        Method(
            "self_training",
            "Self-training",
            "Also trains on the target items that the model is surest of.",
            SelfTrainingOptions,
            deep_params=_DEEP,
        ),
    )
}


class MethodInfo(BaseModel):
    name: str
    title: str
    summary: str
    paper: str | None
    modalities: list[Modality]
    min_blocks: int
    trains_blocks: bool = Field(description="False where `trainable_blocks` must be 0")
    options: dict[str, Any] = Field(description="JSON schema of `params`")
    deep_params: dict[str, Any] = Field(description="Defaults when backbone blocks are trained")
    paper_recipes: dict[Modality, PaperRecipe]


def describe_methods() -> list[MethodInfo]:
    return [
        MethodInfo.model_validate(vars(method) | {"options": method.options.model_json_schema()})
        for method in METHODS.values()
    ]
