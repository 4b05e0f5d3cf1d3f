"""For routes that read their own body: validates it, and describes it to OpenAPI."""

import json
from collections.abc import Sequence
from typing import Any

from fastapi import Request
from pydantic import BaseModel, ValidationError

from adaptd.api.problems import invalid_fields
from adaptd.errors import InvalidInput


async def read_json[Body: BaseModel](request: Request, kind: type[Body]) -> Body:
    """Whatever its declared type, so that a plain `curl -d` works."""
    body = b"".join([chunk async for chunk in request.stream()])
    return validate(kind, parse_json(body, "The body"))


def parse_json(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise InvalidInput(f"{what} is nested too deeply.") from None
    except ValueError as error:
        raise InvalidInput(
            f"{what} is not valid JSON ({error}). Files go in a multipart/form-data request."
        ) from None


def validate[Body: BaseModel](kind: type[Body], document: Any) -> Body:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        raise invalid_fields(error.errors(include_url=False, include_input=False)) from None


def describe_body(
    *, files: Sequence[str], fields: Sequence[str] = (), or_json: type[BaseModel] | None = None
) -> dict[str, Any]:
    upload = {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}
    properties = {name: {"type": "string"} for name in fields} | dict.fromkeys(files, upload)
    form = {"type": "object", "properties": properties, "required": files}
    content = {"application/json": {"schema": or_json.model_json_schema()}} if or_json else {}
    content["multipart/form-data"] = {"schema": form}
    return {"requestBody": {"required": True, "content": content}}
