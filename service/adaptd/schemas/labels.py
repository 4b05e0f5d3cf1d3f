"""Labels that a person gives to target items, and what they have bought."""

from typing import Literal

from pydantic import BaseModel, Field

from adaptd.schemas.common import Line, Strict
from adaptd.schemas.datasets import SampleItem
from adaptd.schemas.measured import Interval, Measured

Purpose = Literal["measure", "teach"]


class ItemToLabel(SampleItem):
    truncated: bool = Field(False, description="`text` is cut; the item's `/text` has all of it")
    given: str | None = Field(None, description="The label given so far")


class LabelsRequest(Strict):
    labels: dict[str, Line | None] = Field(description="By item id; null takes a label back")
    new_classes: list[Line] = Field([], description="Labels that are meant as new classes")


class LabelCheck(BaseModel):
    labels: dict[str, str] = Field(description="All of the target's, by item id")
    measured: Measured | None = Field(description="On those that form a random sample")
    classes: list[str] = Field([], description="The model's, then those that labels added")


class GivenLabel(ItemToLabel):
    given: str
    random: bool = Field(description="It is part of the random sample, and so it measures")
    conflicts: list[str] = Field(
        description="Other labels that it got when each job had its own. Labelling it clears them."
    )


class LabelsChanged(BaseModel):
    stored: int = Field(
        description="Labels written; an import leaves out those that it would not change"
    )
    withdrawn: int
    total: int = Field(description="Labels that the dataset has now")


class RefineRequest(Strict):
    name: Line | None = Field(None, max_length=200, description="The parent's by default")


class CurvePoint(BaseModel):
    job_id: str
    model_id: str | None
    taught: int = Field(description="Target labels that the model learned from")
    accuracy: Interval = Field(description="Its report's `estimated_accuracy`")
    measured_on: int = Field(description="Random labels behind that figure")


class LearningCurve(BaseModel):
    points: list[CurvePoint] = Field(description="From the first job to this one")
    plateau: bool = Field(description="More labels have stopped paying")
    advice: str
