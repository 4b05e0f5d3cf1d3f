"""Labels that a person gives to target items."""

from pydantic import BaseModel, Field

from adaptd.schemas.common import Line, Strict
from adaptd.schemas.report import Measured


class LabelsRequest(Strict):
    labels: dict[str, Line | None] = Field(description="By item id; null takes a label back")


class LabelCheck(BaseModel):
    labels: dict[str, str]
    measured: Measured | None
