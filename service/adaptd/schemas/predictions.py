"""Requests for predictions, and their answers."""

from pydantic import BaseModel, Field

from adaptd.schemas.common import Line, Strict


class BulkRequest(Strict):
    dataset: Line


class PredictRequest(Strict):
    model: str = Field(description="A model's id or an alias")
    texts: list[str] = Field(min_length=1, fail_fast=True)


class Prediction(BaseModel):
    id: str = Field(description="The file's name, or the text's position from 1")
    label: str
    confidence: float = Field(description="The probability that `label` is right")
    unknown: bool = Field(False, description="The item more likely belongs to no class")
    probabilities: dict[str, float]


class PredictAnswer(BaseModel):
    model: str = Field(description="The id of the model that answered")
    predictions: list[Prediction]


class PredictionRow(BaseModel):
    id: str
    label: str | None = Field(description="Null for an item with no usable content")
    confidence: float | None
    unknown: bool | None = Field(False, description="The item more likely belongs to no class")
    source_only_label: str | None = Field(description="The control's; null in a bulk prediction")
    text: str | None = Field(None, description="Only with `include=text`")
    runner_up: str | None = Field(
        None, description="The second likeliest class; only with `include=runner_up`"
    )
