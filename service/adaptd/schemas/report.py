"""What a job tells its user about the model, and accuracy measured against known labels."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

COVERAGE = 0.9
Z_SCORE = NormalDist().inv_cdf((1 + COVERAGE) / 2)

Verdict = Literal["adapted", "source_only"]
Level = Literal["none", "small", "moderate", "large"]

NO_CLASS = "(none of these)"  # the label of an item that belongs to no class


class Interval(BaseModel):
    """A fraction with its 90% interval."""

    value: float
    low: float
    high: float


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
        description="Share of the items that are unlike the target's, beyond chance."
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


class Measured(BaseModel):
    """Scores against known target labels, for the model and for the source-only control."""

    count: int
    labels: list[str] = Field(description="Rows (true) and columns (predicted) of the matrices.")
    accuracy: float
    accuracy_interval: Interval
    macro_f1: float
    confusion_matrix: list[list[int]]
    source_only_accuracy: float
    source_only_accuracy_interval: Interval
    source_only_macro_f1: float
    source_only_confusion_matrix: list[list[int]]


class Report(BaseModel):
    format_version: int = 2
    verdict: Verdict
    needs_labels: bool = Field(
        False, description="The model should not be used before someone labels a sample."
    )
    reason: str = Field(description="With `needs_labels`, its first line says why.")
    estimated_accuracy: Interval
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


def wilson_interval(share: float, count: int) -> Interval:
    """The interval for a share observed among `count` random items (Wilson, 1927)."""
    pull = Z_SCORE**2 / count
    middle = (share + pull / 2) / (1 + pull)
    half_width = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return Interval(
        value=share,
        low=min(share, max(0.0, middle - half_width)),
        high=max(share, min(1.0, middle + half_width)),
    )


def measure(truth: Sequence[str], predicted: Sequence[str], control: Sequence[str]) -> Measured:
    """Score both models on one or more labelled items. A label they never predict is an error."""
    labels = sorted({*truth, *predicted, *control})
    ours, theirs = _confusion(labels, truth, predicted), _confusion(labels, truth, control)
    accuracy, control_accuracy = (
        wilson_interval(float(matrix.trace()) / len(truth), len(truth)) for matrix in (ours, theirs)
    )
    return Measured(
        count=len(truth),
        labels=labels,
        accuracy=accuracy.value,
        accuracy_interval=accuracy,
        macro_f1=_macro_f1(ours),
        confusion_matrix=ours.tolist(),
        source_only_accuracy=control_accuracy.value,
        source_only_accuracy_interval=control_accuracy,
        source_only_macro_f1=_macro_f1(theirs),
        source_only_confusion_matrix=theirs.tolist(),
    )


def _confusion(labels: list[str], truth: Sequence[str], predicted: Sequence[str]) -> np.ndarray:
    position = {label: index for index, label in enumerate(labels)}
    matrix = np.zeros((len(labels), len(labels)), dtype=np.int64)
    for given, guess in zip(truth, predicted, strict=True):
        matrix[position[given], position[guess]] += 1
    return matrix


def _macro_f1(confusion: np.ndarray) -> float:
    """Averaged over the classes that truly occur, so that two models share one denominator."""
    true, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    occurs = true > 0
    return float(np.mean(2 * confusion.diagonal()[occurs] / (true + predicted)[occurs]))
