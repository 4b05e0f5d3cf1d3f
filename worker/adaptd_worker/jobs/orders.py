"""What the supervisor hands to a training process."""

from dataclasses import dataclass
from pathlib import Path

from adaptd.catalog.request import JobRequest
from adaptd.config.runtime import RuntimeSettings


@dataclass(frozen=True)
class TrainOrder:
    """Adapt a model. Leaves `bundle/`, `predictions.parquet` and `report.json` in `out`."""

    request: JobRequest
    sources: list[Path]
    target: Path
    out: Path
    checkpoint: Path  # replaced atomically while training; resumed from when it exists
    cache: Path
    options: RuntimeSettings


@dataclass(frozen=True)
class PredictOrder:
    """Label a dataset with an existing model. Leaves `predictions.parquet` in `out`."""

    bundle: Path
    dataset: Path
    out: Path
    cache: Path
    options: RuntimeSettings
