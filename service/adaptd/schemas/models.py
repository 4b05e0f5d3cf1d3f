"""Models and aliases, as they cross HTTP."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from adaptd.schemas.common import Line, Modality, Page, Strict

NO_MODEL = "none"


class Model(BaseModel):
    id: str
    name: str | None
    job_id: str | None = Field(description="Null for an imported model")
    modality: Modality
    labels: list[str]
    backbone: str
    method: str | None
    created_at: datetime


class AliasGuards(Strict):
    force: bool = Field(
        default=False, description="Allow a model of another modality, or without some old classes"
    )
    expected: Line | None = Field(
        default=None,
        description=f"Refuse unless the alias names this model's id now; `{NO_MODEL}` for no alias",
    )


class AliasRequest(AliasGuards):
    model: Line


class Alias(BaseModel):
    name: str
    model: str


class AliasMove(BaseModel):
    action: Literal["set", "rollback"]
    model: str
    previous: str | None = Field(description="Null for the alias's first model")
    model_deleted: bool
    at: datetime


class AliasHistory(Page[AliasMove]):
    rollback_to: str | None = Field(description="The model that a rollback would give, if any")
