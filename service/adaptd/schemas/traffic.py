"""What a model has answered on `/predict`, as counts and what follows from them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from adaptd.schemas.measured import Interval
from adaptd.schemas.report import Drift, Level

Period = Literal["hour", "day", "week"]
ALARMING: tuple[Level, ...] = ("moderate", "large")


class TrafficSummary(BaseModel):
    """The estimates are null with no items, and for a model of bundle format 1."""

    start: datetime | None = Field(description="Null when there are no items")
    count: int = Field(description="Items, not requests")
    class_mix: dict[str, float] = Field(description="Of the items that are not unknown")
    unknown_share: Interval | None = None
    estimated_accuracy: Interval | None = None
    drift: Drift | None = Field(default=None, description="Also null under 30 items")


class Traffic(TrafficSummary):
    """The last 24 hours, and as many before them as it takes to reach 200 items."""

    model: str
    period: Period
    periods: list[TrafficSummary] = Field(description="Those with any item, newest first")
