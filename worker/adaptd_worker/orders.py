"""What the supervisor hands to a training process, and what that process says back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from adaptd.catalog.request import JobRequest
from adaptd.models.options import ModelOptions


@dataclass(frozen=True)
class TrainOrder:
    """Adapt a model. Leaves `bundle/`, `predictions.parquet` and `report.json` in `out`."""

    request: JobRequest
    sources: list[Path]
    target: Path
    out: Path
    checkpoint: Path  # replaced atomically while training; resumed from when it exists
    cache: Path
    options: ModelOptions


@dataclass(frozen=True)
class PredictOrder:
    """Label a dataset with an existing model. Leaves `predictions.parquet` in `out`."""

    bundle: Path
    dataset: Path
    out: Path
    cache: Path
    options: ModelOptions


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float  # of the whole job


@dataclass(frozen=True)
class Losses:
    stage: str
    step: int
    values: dict[str, float]


@dataclass(frozen=True)
class Warned:
    code: str
    message: str


@dataclass(frozen=True)
class Checkpointed:
    """The order's checkpoint file holds a newer state."""


Event = Progress | Losses | Warned | Checkpointed
Emit = Callable[[Event], None]
