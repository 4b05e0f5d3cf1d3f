"""What a model remembers of its target, to judge later items by. It holds no item."""

from pydantic import BaseModel, Field

from adaptd.schemas.measured import Interval
from adaptd.schemas.report import Shift


class Tally(BaseModel):
    """Counts over some predictions. Tallies of one model can be added up."""

    count: int = 0
    classes: dict[str, int] = Field({}, description="Items that are not unknown, by label")
    unknown: int = 0
    atypical: int = Field(0, description="Items unlike those that the model was adapted to")
    confidence: float = Field(0, description="The sum of the confidences")
    unknown_probability: float = Field(0, description="The sum of the chances of no class")


class Reference(BaseModel):
    tally: Tally = Field(description="Of the target's distinct items")
    class_mix: dict[str, float] = Field(description="Of the target's rows that are not unknown")
    known_accuracy: Interval = Field(description="On the target's items that have a class")
    untaught_accuracy: Interval = Field(description="The same, before any target label")
    source_class_mix: dict[str, float]
    shift: Shift
    is_adapted: bool
    taught: int
