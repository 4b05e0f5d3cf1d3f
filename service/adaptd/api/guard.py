"""Decides from a request's headers alone whether its body may be read, how much and how slowly."""

import asyncio
import hmac
import re
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adaptd.api.loopback import is_loopback
from adaptd.api.problems import problem
from adaptd.config.limits import describe_limit
from adaptd.config.settings import Settings
from adaptd.errors import LimitExceeded

_HOST = re.compile(r"\[([^]]+)](?::\d+)?|([^:]+)(?::\d+)?")
# The two pages and their files hold no user data, and must load in order to ask for the key.
_KEYLESS = re.compile(r"/|/healthz|/readyz|/docs|/openapi\.json|/static(-offline-docs)?/.*")
_FORM_LIMITS = {
    "/datasets": "max_upload_bytes",
    "/jobs": "max_upload_bytes",
    "/models": "max_upload_bytes",
    "/predict": "max_predict_bytes",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path = dict(scope["headers"]), scope["path"]
        refusal = _check_key(self._key, headers, path) if self._key else _check_local(headers)
        if refusal:
            return await refusal(scope, receive, send)

        setting = "max_json_bytes"
        if is_form(headers.get(b"content-type", b"").decode("latin-1")):
            setting = _FORM_LIMITS.get(path, setting)
        limit = getattr(self._settings, setting)
        if int(headers.get(b"content-length", 0)) > limit:
            too_large = problem(413, LimitExceeded.code, _too_large(setting, limit))
            return await too_large(scope, receive, send)
        if b"transfer-encoding" in headers:  # otherwise the server holds it to its declared length
            receive = _limited(receive, setting, limit)
        return await self._app(scope, _timed(receive, self._settings.max_stall_seconds), send)


def is_form(content_type: str) -> bool:
    return content_type.lower().startswith("multipart/form-data")


def with_key_required(openapi: dict[str, Any]) -> dict[str, Any]:
    """Declares what the guard asks for, which gives `/docs` its Authorize button."""
    scheme = {"type": "http", "scheme": "bearer", "description": "The service's ADAPTD_API_KEY"}
    components = openapi["components"] | {"securitySchemes": {"key": scheme}}
    return openapi | {"components": components, "security": [{"key": []}]}


def _check_key(key: bytes, headers: dict[bytes, bytes], path: str) -> Response | None:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    has_key = scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), key)
    if has_key or _KEYLESS.fullmatch(path):
        return None
    detail = "Send the service's API key in the header Authorization: Bearer KEY."
    return problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


def _check_local(headers: dict[bytes, bytes]) -> Response | None:
    """With no key, any web page that the user visits could otherwise call the service."""
    host = headers.get(b"host", b"").lower()
    name = _HOST.fullmatch(host.decode("latin-1"))
    if not name or not is_loopback(name[1] or name[2]):
        detail = "Without ADAPTD_API_KEY the service answers only as localhost or 127.0.0.1."
        return problem(403, "forbidden_host", detail)
    origin = headers.get(b"origin")
    if origin is not None and origin.lower() not in (b"http://" + host, b"https://" + host):
        return problem(403, "forbidden_origin", "Pages of other sites may not call this service.")
    return None


def _limited(receive: Receive, setting: str, limit: int) -> Receive:
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            # The one kind of error that FastAPI lets through while it reads a body.
            raise HTTPException(413, _too_large(setting, limit))
        return message

    return counting


def _timed(receive: Receive, seconds: float) -> Receive:
    """A caller that falls silent gets 408, and loses its connection."""
    is_arriving = True

    async def timing() -> Message:
        nonlocal is_arriving
        if not is_arriving:  # a streamed answer listens for its caller to leave
            return await receive()
        try:
            async with asyncio.timeout(seconds):
                message = await receive()
        except TimeoutError:
            limit = describe_limit("max_stall_seconds", seconds)
            detail = f"The request's body stopped arriving for too many seconds. {limit}"
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        is_arriving = message.get("more_body", False)
        return message

    return timing


def _too_large(setting: str, limit: int) -> str:
    return f"The request's body has too many bytes. {describe_limit(setting, limit)}"
