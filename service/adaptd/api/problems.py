"""Turns every failure into an RFC 9457 problem document."""

import json
import re
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from itertools import takewhile
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from adaptd.errors import AdaptdError, Busy, InvalidInput, LimitExceeded, UnreadableItem
from adaptd.schemas.common import Problem
from adaptd.store.database import UNAVAILABLE
from adaptd.store.disk import is_disk_full
from adaptd.store.objects import StorageError

log = structlog.get_logger(__name__)

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    for statuses, description in (("4XX", "Refused"), ("5XX", "Busy or unavailable"))
}
_CODES = {
    400: "bad_request",
    404: "not_found",
    405: "method_not_allowed",
    408: "request_timeout",
    413: LimitExceeded.code,
}
_SHOWN_ERRORS = 5
_REQUEST_PARTS = ("body", "query", "path", "header")
# pydantic adds the member of a union that it tried to an error's location.
_UNION_MEMBER = re.compile(r"constrained-\w+|str|int|float|bool|[\w-]+\[.*]")
# How a detail names the field at fault, the surest way first.
_NAMINGS = [
    re.compile(pattern)
    for pattern in (
        r"^(params\.\w+)",
        r"^([a-z_]+)(?:: | is ['\"])",
        r".*\b[Ss]et `?([a-z]+_[a-z_]+|backbone|encoding|sheet)\b",
        r"^The (backbone|method|source)\b",
        r".*\b(?:Use|leave) (backbone|recipe)\b",
    )
]


def problem(
    status: int,
    code: str,
    detail: str,
    headers: Mapping[str, str] | None = None,
    field: str | None = None,
) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail="")
    # These may quote input that is not valid Unicode, which only ASCII escapes can carry.
    document = body.model_dump() | {"detail": detail, "field": field}
    return Response(json.dumps(document), status, headers, MEDIA_TYPE)


def invalid_fields(errors: Sequence[Mapping[str, Any]]) -> InvalidInput:
    """Names each field and what is wrong with it, and never repeats the input."""
    complaints = []
    for error in errors[:_SHOWN_ERRORS]:
        path = _path(error["loc"]) or "body"
        if isinstance(error.get("input"), bytes):
            complaints.append("Send a JSON body, with the header Content-Type: application/json")
        elif error["type"] == "extra_forbidden":
            complaints.append(f"{path}: there is no such field (see /docs)")
        elif error["type"] == "string_pattern_mismatch":
            complaints.append(f"{path}: it has a character or a form that is not allowed")
        else:
            complaints.append(f"{path}: {error['msg']}")
    return InvalidInput(f"{'; '.join(complaints)}.", field=_located_field(errors[0]))


def _path(location: Sequence[str | int]) -> str:
    parts = (str(part)[:100] for part in location[1:])
    inner = takewhile(lambda part: not _UNION_MEMBER.fullmatch(part), parts)
    return ".".join([*(str(part)[:100] for part in location[:1]), *inner])


def _located_field(error: Mapping[str, Any]) -> str | None:
    location = error["loc"]
    if error["type"] == "json_invalid":  # located by its offset in the body
        return None
    return _path(location[1:] if location and location[0] in _REQUEST_PARTS else location) or None


def _named_field(error: AdaptdError) -> str | None:
    # The detail of an unreadable item starts with the item's own name.
    if not isinstance(error, InvalidInput) or error.code == UnreadableItem.code:
        return None
    if error.code.startswith("backbone_"):
        return "backbone"
    named = next(filter(None, (naming.match(error.detail) for naming in _NAMINGS)), None)
    return named[1] if named and named[1] not in _REQUEST_PARTS else None


def install(app: FastAPI) -> None:
    expected = (AdaptdError, RequestValidationError, HTTPException, ClientDisconnect)
    # Starlette treats `Exception` apart: it answers, and then lets the server log the traceback.
    for kind in (*expected, *UNAVAILABLE, StorageError, OSError, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid_fields(error.errors())
    elif isinstance(error, (*UNAVAILABLE, StorageError, OSError)):
        log.warning("request failed", path=request.url.path, exc_info=error)
        error = _outage(error)
    match error:
        case Busy():
            wait = {"Retry-After": str(error.retry_after_seconds)}
            return problem(error.status, error.code, error.detail, wait)
        case AdaptdError():
            field = error.field or _named_field(error)
            return problem(error.status, error.code, error.detail, field=field)
        case HTTPException(status_code=404 | 405):
            detail = f"There is no {request.method} {request.scope['path'][:200]}. See /docs."
            return problem(error.status_code, _CODES[error.status_code], detail, error.headers)
        case HTTPException():
            code = _CODES.get(error.status_code, "refused")
            return problem(error.status_code, code, error.detail, error.headers)
        case ClientDisconnect():
            return problem(400, "bad_request", "The request ended early.")
    return problem(500, AdaptdError.code, "An unexpected error. The service's log has the details.")


class _DiskFull(AdaptdError):
    status = 507
    code = "disk_full"


def _outage(error: Exception) -> Exception:
    """The error's own words may hold addresses and paths, so they go to the log only."""
    if is_disk_full(error):
        return _DiskFull("The service's disk is full. Free some space, then try again.")
    if isinstance(error, OSError):
        return error
    part = "storage" if isinstance(error, StorageError) else "database"
    return Busy(f"The {part} is unavailable. Try again shortly.", code="unavailable")
