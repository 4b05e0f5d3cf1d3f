"""What several kinds of document share."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Modality = Literal["image", "text"]
Line = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*$")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Page[Item](BaseModel):
    items: list[Item]
    next: str | None = Field(default=None, description="The `cursor` of the next page, if any")


class Problem(BaseModel):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs")
    detail: str = Field(description="The cause and the fix, for people")
    field: str | None = Field(
        default=None, description="The request's field at fault, such as `params.epochs`, if one is"
    )


class Notice(BaseModel):
    code: str
    message: str
