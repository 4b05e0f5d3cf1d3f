"""The suggested backbones, and what any backbone can do, read from its configuration."""

import json
import re
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from adaptd.catalog.hub import CONFIG, check_allowed, fetch_backbone, is_allowed
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Modality

# Letters and digits first, so that a name can never be a path out of a folder.
BACKBONE_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,95}(/[A-Za-z0-9][A-Za-z0-9_.-]{0,95})?$"


class Family(StrEnum):
    """Architectures that are cut into blocks the same way."""

    TIMM_VIT = "timm_vit"
    TIMM_RESNET = "timm_resnet"
    TIMM_OTHER = "timm_other"
    SIGLIP = "siglip"
    DINOV2 = "dinov2"
    VIT = "vit"
    OTHER_IMAGE = "other_image"
    BERT = "bert"
    DISTILBERT = "distilbert"
    OTHER_TEXT = "other_text"

    @property
    def modality(self) -> Modality:
        return "text" if self in (Family.BERT, Family.DISTILBERT, Family.OTHER_TEXT) else "image"

    @property
    def is_timm(self) -> bool:
        return self in (Family.TIMM_VIT, Family.TIMM_RESNET, Family.TIMM_OTHER)

    @property
    def has_blocks(self) -> bool:
        return self not in (Family.TIMM_OTHER, Family.OTHER_IMAGE, Family.OTHER_TEXT)

    @property
    def is_vision_transformer(self) -> bool:
        return self in (Family.TIMM_VIT, Family.SIGLIP, Family.DINOV2, Family.VIT)

    @property
    def has_transformer_blocks(self) -> bool:
        return self.has_blocks and self != Family.TIMM_RESNET


class BackboneInfo(BaseModel):
    id: str
    modality: Modality
    family: Family
    summary: str
    default: bool = False


def _suggest(name: str, family: Family, summary: str, *, default: bool = False) -> BackboneInfo:
    return BackboneInfo(
        id=name, modality=family.modality, family=family, summary=summary, default=default
    )


DEFAULT_IMAGE = "google/siglip-base-patch16-224"
DEFAULT_ENGLISH = "intfloat/e5-base-v2"
DEFAULT_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
RESNET_50 = "timm/resnet50.tv_in1k"
BERT_BASE = "google-bert/bert-base-uncased"

SUGGESTED = {
    backbone.id: backbone
    for backbone in (
        _suggest(
            DEFAULT_IMAGE,
            Family.SIGLIP,
            "Photos, drawings and scans. Its text tower lets `auto` use class names.",
            default=True,
        ),
        _suggest("facebook/dinov2-small", Family.DINOV2, "A faster choice for photos."),
        _suggest(RESNET_50, Family.TIMM_RESNET, "The CNN of the CST and AFN papers."),
        _suggest("timm/resnet18.a1_in1k", Family.TIMM_RESNET, "Small enough to train on a CPU."),
        _suggest(
            "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k",
            Family.TIMM_VIT,
            "A vision transformer small enough to train on a CPU.",
        ),
        _suggest(DEFAULT_ENGLISH, Family.BERT, "English text.", default=True),
        _suggest(
            DEFAULT_MULTILINGUAL,
            Family.BERT,
            "Fifty languages. The default when either dataset is not in English.",
            default=True,
        ),
        _suggest("intfloat/e5-small-v2", Family.BERT, "A faster choice for English."),
        _suggest("intfloat/e5-large-v2", Family.BERT, "A slower, larger choice for English."),
        _suggest(
            "sentence-transformers/all-MiniLM-L6-v2",
            Family.BERT,
            "The fastest for English; good at topics, poor at sentiment.",
        ),
        _suggest(BERT_BASE, Family.BERT, "The encoder of the text papers; needs training."),
    )
}

_FAMILY_OF_MODEL_TYPE = {
    "siglip": Family.SIGLIP,
    "dinov2": Family.DINOV2,
    "dinov2_with_registers": Family.DINOV2,
    "vit": Family.VIT,
    "bert": Family.BERT,
    "roberta": Family.BERT,
    "xlm-roberta": Family.BERT,
    "camembert": Family.BERT,
    "distilbert": Family.DISTILBERT,
}

# timm's VisionTransformer and ResNet, without the other classes that are named like them.
_TIMM_VIT = re.compile(r"(vit|deit3?)_(?!pe_|.*(relpos|rope|dinov3|lingbot|sapiens))")
_TIMM_RESNET = re.compile(r"(wide_|se|eca)?resne(t|xt)\d+(?!\d|q|ts|.*(clip|mlp))")

# With these, transformers would load code or files that the configuration names.
_UNSAFE_KEYS = {"quantization_config", "transformers_weights", "backbone", "backbone_config"}
_UNSAFE_KEYS |= {"architecture", "model_args"}  # which it would hand to timm


def describe_backbones(options: RuntimeSettings) -> list[BackboneInfo]:
    return [backbone for backbone in SUGGESTED.values() if is_allowed(backbone.id, options)]


def look_up_family(name: str, options: RuntimeSettings) -> Family:
    check_allowed(name, options)
    if name in SUGGESTED and options.backbone_dir is None:
        return SUGGESTED[name].family
    return read_family(name, fetch_backbone(name, options, files=(CONFIG,)))


def read_family(name: str, folder: Path) -> Family:
    config: dict[str, Any] = json.loads((folder / CONFIG).read_bytes())
    model_type = config.get("model_type", "")
    if "pretrained_cfg" in config and re.fullmatch(r"\w+", config.get("architecture", "")):
        return timm_family(config["architecture"])
    if not (_has_unsafe_key(config) or config.get("is_encoder_decoder")):
        if model_type in _FAMILY_OF_MODEL_TYPE:
            return _FAMILY_OF_MODEL_TYPE[model_type]
        if "num_channels" in config or model_type == "clip":
            return Family.OTHER_IMAGE
        if "vocab_size" in config:
            return Family.OTHER_TEXT
    raise InvalidInput(
        f"The backbone {name!r} is not a plain image or text encoder. GET /backbones lists some.",
        code="backbone_unsupported",
    )


def timm_family(architecture: str) -> Family:
    if _TIMM_VIT.match(architecture):
        return Family.TIMM_VIT
    return Family.TIMM_RESNET if _TIMM_RESNET.match(architecture) else Family.TIMM_OTHER


def _has_unsafe_key(config: dict[str, Any]) -> bool:
    parts = (part for key, part in config.items() if key != "label2id" and isinstance(part, dict))
    return bool(_UNSAFE_KEYS & config.keys()) or any(map(_has_unsafe_key, parts))
