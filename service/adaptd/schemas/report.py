"""What a job tells its user about the model."""

from typing import Literal

from pydantic import BaseModel, Field

from adaptd.schemas.measured import COVERAGE as COVERAGE
from adaptd.schemas.measured import NO_CLASS as NO_CLASS
from adaptd.schemas.measured import Z_SCORE as Z_SCORE
from adaptd.schemas.measured import Interval as Interval
from adaptd.schemas.measured import Measured as Measured
from adaptd.schemas.measured import measure as measure
from adaptd.schemas.measured import wilson_interval as wilson_interval

Verdict = Literal["adapted", "source_only"]
Level = Literal["none", "small", "moderate", "large"]


class Candidate(BaseModel):
    method: str
    scores: dict[str, float] = Field(description="Computed without target labels.")
    chosen: bool


class Shift(BaseModel):
    level: Level
    separability: float = Field(
        description="How well a linear rule tells the domains apart: 0 not at all, 1 perfectly."
    )
    class_mix_change: float = Field(
        description="Share of the source that would have to change class to match the target."
    )


class ClassAccuracy(BaseModel):
    count: int = Field(description="Distinct source items of this class.")
    accuracy: float | None = Field(
        description="The control's, on source items held out of its fit; null for a lone item."
    )


class Duplicates(BaseModel):
    """Items with identical content."""

    within_source: int = 0
    within_target: int = 0
    across_domains: int = Field(0, description="Target items that are also in the source.")


class Item(BaseModel):
    """A target item with the model's prediction."""

    index: int = Field(description="Position in the target dataset, from 0.")
    id: str
    label: str
    confidence: float
    unknown: bool = False


class UnknownGroup(BaseModel):
    """Unknown items that resemble each other, and may be a class that the source lacks."""

    count: int
    items: list[Item] = Field(description="The most typical of them first.")


class Automation(BaseModel):
    """What passes when items are routed by their confidence."""

    threshold: float
    share: float = Field(description="Of the items, those at or above the threshold.")
    precision: Interval = Field(description="How many of those have the right label.")


class Drift(BaseModel):
    """How a batch differs from the target that its model was adapted to."""

    level: Level
    cause: Literal["none", "class_mix", "content"] = Field(
        description="`class_mix`: the same kinds of item in other shares. `content`: new kinds."
    )
    class_mix_change: float = Field(
        description="Share of the items that would have to change class, beyond chance."
    )
    content_change: float = Field(
        description="Share of the items that are unlike the target's; 0 if chance could explain it."
    )


class Comparison(BaseModel):
    """A refined or refreshed model and its parent, on the same items and labels."""

    parent: str = Field(description="The parent model's id.")
    changed_share: float = Field(description="Items that get another answer.")
    accuracy: Interval
    parent_accuracy: Interval
    measured_on: int = Field(description="Random labels behind both figures; 0 if estimated.")
    switch: bool = Field(description="Whether the evidence favours the new model.")
    reason: str


class Unfamiliar(BaseModel):
    """Target items flagged `unknown`."""

    count: int
    items: list[Item] = Field(description="The most unfamiliar of them first.")


class Point(BaseModel):
    x: float
    y: float
    label: str = Field(description="Given for a source item, predicted for a target item.")


class Picture(BaseModel):
    source: list[Point]
    target: list[Point]


class Projection(BaseModel):
    """The same sample of items in two dimensions, as the control and the model see them."""

    before: Picture
    after: Picture


class Report(BaseModel):
    format_version: int = 2
    verdict: Verdict
    needs_labels: bool = Field(
        False, description="The model should not be used before someone labels a sample."
    )
    reason: str = Field(description="With `needs_labels`, its first line says why.")
    estimated_accuracy: Interval
    measured_on: int = Field(0, description="Random labels that are part of the estimates.")
    unknown_share: Interval | None = Field(None, description="Null in a report of format 1.")
    unknown_groups: list[UnknownGroup] = []
    automation: list[Automation] = []
    taught: int = Field(0, description="Target labels that the model learned from.")
    comparison: Comparison | None = Field(None, description="Only for a model with a parent.")
    drift: Drift | None = Field(None, description="Only for a bulk prediction.")
    candidates: list[Candidate]
    class_mix: dict[str, float] = Field(description="Estimated share of each class in the target.")
    source_class_mix: dict[str, float]
    shift: Shift
    source_accuracy: dict[str, ClassAccuracy]
    duplicates: Duplicates
    unfamiliar: Unfamiliar
    least_sure: list[Item]
    confidence_histogram: list[int] = Field(
        description="Target items in ten equal bins of confidence, from 0 to 1."
    )
    projection: Projection
    measured: Measured | None = Field(None, description="Only when the target came with labels.")
