"""Datasets and their items, as they cross HTTP."""

from datetime import datetime

from pydantic import BaseModel, Field

from adaptd.schemas.common import Modality, Notice


class ColumnChoice(BaseModel):
    """The columns that were read. Those of a table with no header are named 1, 2, 3…"""

    text: str | None = None
    label: str | None = None
    id: str | None = None
    file: str | None = Field(default=None, description="In a table of file names and labels")


class DatasetSummary(BaseModel):
    modality: Modality
    size: int = Field(description="Items, counting those with no usable content")
    usable: int = Field(description="Items with a text, or an image that decodes")
    labeled: bool
    classes: dict[str, int] = Field(description="Usable items in each class")
    warnings: list[Notice]
    columns: ColumnChoice | None = Field(description="For the first table, if there was one")
    available_columns: list[str] = Field(default=[], description="All the columns of that table")
    encoding: str | None = Field(default=None, description="In which text was read, if any was")
    sheet: str | None = Field(default=None, description="The workbook's sheet that was read")
    sheets: list[str] = Field(default=[], description="The workbook's visible sheets with data")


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
