"""What the supervisor hands to a training process."""

from dataclasses import dataclass, field
from pathlib import Path

from adaptd.catalog.request import JobRequest
from adaptd.config.runtime import RuntimeSettings
from adaptd.schemas.measured import Interval


@dataclass(frozen=True)
class Parent:
    """The model that a job refines or refreshes."""

    id: str
    bundle: Path
    # The other datasets that it or its ancestors were adapted to, each with its given labels.
    earlier_targets: list[tuple[Path, dict[int, str]]] = field(default_factory=list)


@dataclass(frozen=True)
class TrainOrder:
    """Adapt a model. Leaves `bundle/`, `predictions.parquet` and `report.json` in `out`."""

    request: JobRequest
    sources: list[Path]  # empty if the parent's are gone
    target: Path
    out: Path
    checkpoint: Path  # replaced atomically while training; resumed from when it exists
    cache: Path
    options: RuntimeSettings
    # Labels to learn from, by position in the target. NO_CLASS marks an item of no class.
    taught: dict[int, str] = field(default_factory=dict)
    parent: Parent | None = None


@dataclass(frozen=True)
class PredictOrder:
    """Label a dataset with a model. Leaves `predictions.parquet` and a report in `out`."""

    bundle: Path
    dataset: Path
    out: Path
    cache: Path
    options: RuntimeSettings
    measured: Interval | None = None  # the model's accuracy by random labels on its own target
