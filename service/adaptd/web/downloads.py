"""Links with which a browser saves a large file straight to disk.

A link cannot carry the API key in a header, and a file fetched by script is held in memory. So the
page trades the key for a ticket, which opens one download for a minute, on any API process.
"""

import hashlib
import hmac
import re
import time
from typing import Annotated

from fastapi import Body, FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from adaptd.config.settings import Settings

_TICKET_SECONDS = 60
_DOWNLOAD = (
    r"^(models/\w+/export|jobs/\w+/(predictions|sample)|datasets/\w+/labels)\?[A-Za-z0-9_=&,]*$"
)
_TICKETED = re.compile(rb"(.*)&ticket=(\d{1,12})\.([0-9a-f]{64})")


class Tickets:
    def __init__(self, key: bytes) -> None:
        self.key = key
        # Slow on purpose, so that a ticket found in a log is no quick way to test guessed keys.
        self._secret = hashlib.scrypt(key, salt=b"adaptd download", n=2**14, r=8, p=1)

    def link(self, address: str, now: float) -> str:
        expiry = b"%d" % (now + _TICKET_SECONDS)
        signature = self._sign(f"/{address}".encode(), expiry)
        return f"{address}&ticket={expiry.decode()}.{signature.decode()}"

    def opens(self, path: str, query: bytes, now: float) -> bool:
        if not (found := _TICKETED.fullmatch(query)):
            return False
        rest, expiry, signature = found.groups()
        expected = self._sign(path.encode(errors="replace") + b"?" + rest, expiry)
        return hmac.compare_digest(signature, expected) and now <= int(expiry)

    def _sign(self, address: bytes, expiry: bytes) -> bytes:
        return hmac.new(self._secret, expiry + b" " + address, "sha256").hexdigest().encode()


class TicketGate:
    """Stands before the guard, and gives the key to a GET that has a good ticket."""

    def __init__(self, app: ASGIApp, tickets: Tickets) -> None:
        self._app, self._tickets = app, tickets

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_get = scope.get("method") == "GET"
        if is_get and self._tickets.opens(scope["path"], scope["query_string"], time.time()):
            key = (b"authorization", b"Bearer " + self._tickets.key)
            scope = {**scope, "headers": [*scope["headers"], key]}
        await self._app(scope, receive, send)


def install(app: FastAPI, settings: Settings) -> None:
    """Call it after the guard has been added, because the last middleware runs first."""
    tickets = Tickets(settings.api_key.get_secret_value().encode()) if settings.api_key else None
    if tickets:
        app.add_middleware(TicketGate, tickets=tickets)

    @app.post("/downloads", include_in_schema=False)
    def link_download(
        address: Annotated[str, Body(embed=True, max_length=500, pattern=_DOWNLOAD)],
    ) -> dict[str, str]:
        return {"link": tickets.link(address, time.time()) if tickets else address}
