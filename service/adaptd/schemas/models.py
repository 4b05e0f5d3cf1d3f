"""Models and aliases, as they cross HTTP."""

from datetime import datetime

from pydantic import BaseModel, Field

from adaptd.schemas.common import Line, Modality, Strict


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
