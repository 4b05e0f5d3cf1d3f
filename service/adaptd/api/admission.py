"""Bounds the memory that `/predict` bodies hold, however many callers there are."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import Request
from starlette.types import Message

from adaptd.errors import Busy

# Shares of the budget: what counts as a small body, and the part that larger ones must leave free.
_SMALL, _KEPT_FOR_SMALL = 1 / 128, 1 / 8


class Admission:
    """Used from the event loop only. A request that comes alone is always let in."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes, self._held = max_bytes, 0

    @contextmanager
    def admit(self, request: Request) -> Iterator[Request]:
        """The same request, whose body counts as held from its arrival until the block ends."""
        own = 0

        def refuse_unless_room_for(more: int) -> None:
            is_small = own + more <= _SMALL * self._max_bytes
            limit = self._max_bytes * (1 if is_small else 1 - _KEPT_FOR_SMALL)
            if self._held > own and self._held + more > limit:
                raise Busy("Too many predictions are waiting. Try again shortly.")

        async def receive() -> Message:
            nonlocal own
            message = await request.receive()
            size = len(message.get("body", b""))
            refuse_unless_room_for(size)
            own, self._held = own + size, self._held + size
            return message

        refuse_unless_room_for(int(request.headers.get("content-length", 0)))
        try:
            yield Request(request.scope, receive)
        finally:
            self._held -= own
