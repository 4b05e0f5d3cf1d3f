"""A job request: its fields, its defaults, and whether it can run."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from adaptd.catalog.backbones import BACKBONE_NAME, DEFAULT_IMAGE, look_up_family
from adaptd.catalog.methods import METHODS
from adaptd.catalog.options import InputOptions, TrainingOptions
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Modality

_NO_CONTROL_CHARACTERS = r"^[^\x00-\x1f]*$"
Id = Annotated[str, Field(min_length=1, max_length=200, pattern=_NO_CONTROL_CHARACTERS)]


class JobRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: Id | Annotated[list[Id], Field(min_length=1, max_length=32)] | None = None
    model: Id | None = Field(None, description="A model or alias to adapt, in place of `source`")
    target: Id
    method: str = Field("auto", json_schema_extra={"enum": list(METHODS)})
    backbone: str | None = Field(None, pattern=BACKBONE_NAME, description="A Hugging Face model id")
    trainable_blocks: Annotated[int, Field(ge=0, le=1000)] | Literal["all"] | None = None
    recipe: Literal["default", "paper"] = "default"
    params: dict[str, Any] = Field(default_factory=dict, description="See GET /methods")
    seed: int = Field(0, ge=0, lt=2**32)
    name: str | None = Field(None, max_length=200, pattern=_NO_CONTROL_CHARACTERS)
    learn_from_target_labels: bool = Field(
        False, description="Learn from the labels in the target, and from those given to it since"
    )
    refines: Id | None = Field(None, description="Set by POST /jobs/{id}/refine")

    @field_validator("method")
    @classmethod
    def _known_method(cls, method: str) -> str:
        if method not in METHODS:
            raise ValueError(f"must be one of {', '.join(METHODS)}")
        return method

    @property
    def source_ids(self) -> list[str]:
        source = self.source or []
        return [source] if isinstance(source, str) else list(dict.fromkeys(source))

    @property
    def options(self) -> InputOptions:
        try:
            return METHODS[self.method].options.model_validate(self.params)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InvalidInput(
                f"params.{problem['loc'][0]}: {problem['msg']}. "
                f"GET /methods lists the options of {self.method}."
            ) from error


def resolve_request(request: JobRequest, modality: Modality) -> JobRequest:
    """Fills in every default but the text backbone and `auto`'s depth, which depend on the data."""
    method = METHODS[request.method]
    if modality not in method.modalities:
        raise InvalidInput(f"The method {method.name} does not work on {modality} data.")
    backbone, depth = request.backbone, request.trainable_blocks
    if request.recipe == "paper":
        recipe = method.paper_recipes.get(modality)
        if recipe is None:
            raise InvalidInput(
                f'{method.name} has no paper recipe for {modality} data. Use recipe "default".'
            )
        backbone = backbone or recipe.backbone
        depth = "all" if depth is None else depth
        defaults = recipe.params
    else:
        if depth is None and not method.chooses_blocks:
            depth = method.min_blocks
        defaults = method.deep_params if depth else {}
    if backbone is None and modality == "image":
        backbone = DEFAULT_IMAGE
    resolved = request.model_copy(
        update={
            "backbone": backbone,
            "trainable_blocks": depth,
            "params": defaults | request.params,
        }
    )
    resolved.params = resolved.options.model_dump()
    return resolved


def check_request(request: JobRequest, modality: Modality, options: RuntimeSettings) -> None:
    """Refuses now what would fail later. May read the backbone's configuration from the hub."""
    request = resolve_request(request, modality)
    _check_depth(request, modality)
    foreign = "image_size" if modality == "text" else "max_tokens"
    if request.params[foreign] is not None:
        raise InvalidInput(f"params.{foreign} does not apply to {modality} data.")
    if request.backbone is not None:
        _check_backbone(request, request.backbone, modality, options)


def _check_depth(request: JobRequest, modality: Modality) -> None:
    method, depth, params = METHODS[request.method], request.trainable_blocks, request.options
    if depth == 0 and method.min_blocks:
        raise InvalidInput(
            f"{method.name} works inside the backbone's blocks: set trainable_blocks to 1 or more."
        )
    has_views = modality == "image" and depth == "all"
    if isinstance(params, TrainingOptions) and params.needs_augmented_view and not has_views:
        raise InvalidInput(
            f"params.{params.needs_augmented_view[0]} needs augmented views, which exist only for "
            'images with trainable_blocks "all". Switch it off, or train all blocks.'
        )


def _check_backbone(
    request: JobRequest, name: str, modality: Modality, options: RuntimeSettings
) -> None:
    family = look_up_family(name, options)
    if family.modality != modality:
        raise InvalidInput(
            f"The backbone {name!r} reads {family.modality} data, but the datasets hold "
            f"{modality} data."
        )
    if METHODS[request.method].needs_vision_transformer and not family.is_vision_transformer:
        raise InvalidInput(
            f"{request.method} mixes source and target in the attention layers of a plain vision "
            f"transformer, and {name!r} is not one (a CNN has no attention). "
            "Use a ViT backbone, or leave backbone out."
        )
    if request.trainable_blocks not in (None, 0, "all") and not family.has_blocks:
        raise InvalidInput(
            f'The backbone {name!r} cannot be cut into blocks. Set trainable_blocks to 0 or "all".'
        )
