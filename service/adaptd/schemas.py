"""The documents that cross HTTP, shared by the service and the client."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from adaptd.datasets.stored import Modality
from adaptd.datasets.summary import DatasetSummary, Notice
from adaptd.report import Measured

Item = TypeVar("Item")
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
LIVE: tuple[Status, ...] = ("queued", "running")
Line = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*$")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(default=None, description="The `cursor` of the next page, if any")


class Problem(BaseModel):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs")
    detail: str = Field(description="The cause and the fix, for people")


class Dataset(DatasetSummary):
    id: str
    name: str
    created_at: datetime


class SampleItem(BaseModel):
    index: int = Field(description="Position in upload order, from 0")
    id: str
    text: str | None = Field(description="The start of the text; null for an image")


class DatasetItem(SampleItem):
    label: str | None
    usable: bool = Field(description="False with no text, or an image that does not decode")


class JobProgress(BaseModel):
    stage: str
    fraction: float
    eta_seconds: float | None


class Job(BaseModel):
    id: str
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


class Model(BaseModel):
    id: str
    name: str | None
    job_id: str | None = Field(description="Null for an imported model")
    modality: Modality
    labels: list[str]
    backbone: str
    method: str | None
    created_at: datetime


class AliasRequest(Strict):
    model: Line


class Alias(BaseModel):
    name: str
    model: str


class BulkRequest(Strict):
    dataset: Line


class PredictRequest(Strict):
    model: str = Field(description="A model's id or an alias")
    texts: list[str] = Field(min_length=1, fail_fast=True)


class Prediction(BaseModel):
    id: str = Field(description="The file's name, or the text's position from 1")
    label: str
    confidence: float
    probabilities: dict[str, float]


class PredictAnswer(BaseModel):
    model: str = Field(description="The id of the model that answered")
    predictions: list[Prediction]


class PredictionRow(BaseModel):
    id: str
    label: str | None = Field(description="Null for an item with no usable content")
    confidence: float | None
    source_only_label: str | None = Field(description="The control's; null in a bulk prediction")


class LabelsRequest(Strict):
    labels: dict[str, Line | None] = Field(description="By item id; null takes a label back")


class LabelCheck(BaseModel):
    labels: dict[str, str]
    measured: Measured | None
