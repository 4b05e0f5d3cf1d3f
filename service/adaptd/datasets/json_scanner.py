"""JSON values from a stream, one in memory at a time.

Streaming parsers such as ijson refuse the NaN that Python writes for a missing value, and refuse or
alter the half of an emoji that a cut-off text ends in. The standard parser reads both.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from adaptd.config.limits import DatasetLimits
from adaptd.errors import InvalidInput

_BLOCK = 65_536
_SPACE = re.compile(r"[\s\ufeff]*")
# Numbers stay as they were written, and pandas' NaN is a missing value.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


class JsonScanner:
    """Feeds the standard parser from a stream, one value at a time."""

    def __init__(self, stream: IO[str], name: str, limits: DatasetLimits) -> None:
        self._stream, self.name, self._limits = stream, name, limits
        self._buffer, self._at, self._lines_dropped = "", 0, 0

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def starts_lines_of_arrays(self) -> bool:
        return bool(re.match(r'\[\s*["\d][^\n]*\][ \t]*\n\s*\[', self._buffer[self._at :]))

    def sequence(self) -> Iterator[Any]:
        while self.peek():
            yield self._value()
            self._skip(",")

    def array(self) -> Iterator[Any]:
        while self._skip("["):
            while not self._skip("]"):
                yield self._value()
                if not self._skip(",") and self.peek() != "]":
                    raise self._invalid("expected , or ]", self._at)
        if self.peek():
            raise self._invalid("more follows the array", self._at)

    def _skip(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise self._too_deep() from None
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if cut_off and self._read_more():
                    continue
                raise self._invalid(error.msg, error.pos) from error
            # A number at the end of the buffer may have more digits to come.
            if end < len(self._buffer) - 2 or not self._read_more():
                break
        self._check_depth(value)
        self._at = end
        return value

    def _read_more(self) -> bool:
        pending = len(self._buffer) - self._at
        room = self._limits.record_chars - pending
        if room <= 0:
            raise self._limits.exceeded(
                "max_text_chars",
                f"The record at {self._line(self._at)} is too long; "
                "if it wraps all the others, save them as an array or as JSON Lines",
            )
        block = self._stream.read(min(max(_BLOCK, pending), room))
        if block:
            self._lines_dropped += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + block, 0
        return bool(block)

    def _check_depth(self, value: Any) -> None:
        level = [value]
        for _ in range(self._limits.max_json_depth + 1):
            nested = [each for each in level if isinstance(each, dict | list)]
            if not nested:
                return
            level = [
                v for each in nested for v in (each.values() if isinstance(each, dict) else each)
            ]
        raise self._too_deep()

    def _too_deep(self) -> Exception:
        problem = f"The record at {self._line(self._at)} is nested too deeply"
        return self._limits.exceeded("max_json_depth", problem)

    def _invalid(self, problem: str, at: int) -> InvalidInput:
        return InvalidInput(f"The JSON at {self._line(at)} is not valid: {problem}.")

    def _line(self, at: int) -> str:
        number = self._lines_dropped + self._buffer.count("\n", 0, at) + 1
        return f"line {number} of {self.name}"
