"""The settings that decide where and how models run. `Settings` inherits them."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from adaptd.config.limits import GIB, PixelLimit

Precision = Literal["bf16", "fp16", "fp32", "int8"]


class RuntimeSettings(PixelLimit):
    device: str = Field(
        "auto", description="`auto` takes a GPU if one works; or `cpu`, or `cuda:1`, which must"
    )
    precision: Literal["auto", Precision] = Field(
        "auto", description="`auto` is bf16, or without it int8 on x86 CPUs and fp16 on GPUs"
    )
    threads: PositiveInt | None = Field(
        None, description="CPU threads for torch and for decoding images; all by default"
    )
    allowed_backbones: list[str] | None = Field(
        None, description="Patterns such as `timm/*` that a job's backbone must match"
    )
    backbone_dir: Path | None = Field(
        None, description="A folder of `owner/name` backbones, used in place of the hub"
    )
    feature_cache_bytes: PositiveInt = Field(20 * GIB, description="Disk for encoded items")


class ServingSettings(RuntimeSettings):
    model_cache_bytes: PositiveInt = Field(4 * GIB, description="Memory for served models")
    predict_queue_items: PositiveInt = Field(
        1024, description="Items that may wait for `/predict`, for each of three sizes of request"
    )
