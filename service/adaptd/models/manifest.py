"""The versioned description of a model, stored beside its weights."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from adaptd.catalog.backbones import BACKBONE_NAME
from adaptd.config.runtime import Precision
from adaptd.errors import UnsupportedFormat
from adaptd.schemas.common import Modality
from adaptd.schemas.reference import Reference

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
TRAINED_WEIGHTS = "weights.safetensors"
BACKBONE_FOLDER = "backbone"
COMPANION_FOLDER = "companion"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ImagePreprocessing(_Frozen):
    """Resize to `resize` (the shorter side, or both if `squash`), then crop the centre `size`."""

    modality: Literal["image"] = "image"
    size: int = Field(ge=1, le=2048)
    resize: int = Field(ge=1, le=4096)
    squash: bool
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"]
    mean: tuple[float, float, float]
    std: tuple[float, float, float]

    def as_params(self) -> dict[str, int]:
        return {"image_size": self.size}


class TextPreprocessing(_Frozen):
    """Tokenize `prefix` + text; of a long one keep the first quarter and fill up from its end."""

    modality: Literal["text"] = "text"
    prefix: str
    max_tokens: int = Field(ge=8)
    pooling: Literal["mean", "first", "last"]

    def as_params(self) -> dict[str, int]:
        return {"max_tokens": self.max_tokens}


Preprocessing = Annotated[ImagePreprocessing | TextPreprocessing, Field(discriminator="modality")]


class BackboneRef(_Frozen):
    name: str = Field(pattern=BACKBONE_NAME)
    revision: str | None = Field(pattern=r"^[0-9a-f]{40}$", description="The hub's commit")
    sha256: str = Field(description="Of the weights file")


class HeadShape(_Frozen):
    width: int = Field(ge=1, le=16384)
    neck: Literal["linear", "adapter", "bottleneck", "batch_norm", "none"]
    neck_width: int = Field(0, ge=0, le=4096)


class Companion(_Frozen):
    """A second image backbone. Its features, times `scale`, follow those of the first."""

    backbone: BackboneRef
    preprocessing: ImagePreprocessing
    scale: float


class NoveltyShape(_Frozen):
    width: int = Field(ge=1, le=16384, description="It reads this many of the first features")
    prototypes: list[Annotated[int, Field(ge=1, le=65536)]] = Field(min_length=1, max_length=8)
    clusters: int = Field(ge=1, le=4096)
    sharpness: float
    own_weight: float


class DecisionShape(_Frozen):
    head_classes: int = Field(ge=2, le=65536, description="Later labels were added by teaching")
    trust: float = Field(ge=0, le=1)
    novelty: NoveltyShape
    is_taught: bool


class Manifest(_Frozen):
    format_version: int = FORMAT_VERSION
    backbone: BackboneRef
    preprocessing: Preprocessing
    trainable_blocks: Annotated[int, Field(ge=0)] | Literal["all"]
    head: HeadShape
    labels: list[str] = Field(min_length=2)
    companion: Companion | None = None
    # Null in format 1.
    decision: DecisionShape | None = None
    reference: Reference | None = None
    precision: Precision | None = Field(None, description="Of the features that it was fitted on")
    # Kept as plain data, so that a bundle outlives changes to the request's schema.
    request: dict[str, Any]
    auto_config: dict[str, Any] = Field(default_factory=dict)
    data_hashes: dict[str, str]

    @property
    def modality(self) -> Modality:
        return self.preprocessing.modality

    @property
    def backbones(self) -> dict[str, BackboneRef]:
        """By their folders in an exported bundle."""
        companion = {COMPANION_FOLDER: self.companion.backbone} if self.companion else {}
        return {BACKBONE_FOLDER: self.backbone} | companion


def read_manifest(folder: Path) -> Manifest:
    document = json.loads((folder / MANIFEST).read_bytes())
    UnsupportedFormat.check("model", document["format_version"], FORMAT_VERSION)
    return Manifest.model_validate(document)
