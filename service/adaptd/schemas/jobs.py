"""Jobs and their events, as they cross HTTP."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from adaptd.schemas.common import Line, Notice, Strict

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
LIVE: tuple[Status, ...] = ("queued", "running")

# Warnings of a dataset that matter only if it is a source.
ABOUT_NO_LABELS = {"no_label_column", "missing_label", "single_folder"}


class JobProgress(BaseModel):
    stage: str
    fraction: float
    eta_seconds: float | None


class JobHardware(BaseModel):
    device: str
    precision: str


class Job(BaseModel):
    id: str
    name: str | None = None
    kind: Literal["adapt", "predict"]
    status: Status
    request: dict[str, Any] = Field(
        description="The job request, with every default resolved once the job has run; "
        "`{model, dataset}` for a bulk prediction"
    )
    progress: JobProgress
    attempt: int = Field(description="How many times a worker has started it")
    model_id: str | None
    error: Notice | None
    warnings: list[Notice]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    hardware: JobHardware | None = Field(default=None, description="Once it has succeeded")

    @property
    def target_id(self) -> str:
        """The dataset that the job labels."""
        return self.request["target" if self.kind == "adapt" else "dataset"]


class JobChange(Strict):
    name: Line | None = Field(max_length=200)


def _optional() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Event(BaseModel):
    """Holds only the fields of its type."""

    seq: int
    at: datetime
    type: Literal["stage", "losses", "warning", "status"]
    stage: str | None = _optional()
    step: int | None = _optional()
    values: dict[str, float] | None = _optional()
    code: str | None = _optional()
    message: str | None = _optional()
    status: Status | None = _optional()
