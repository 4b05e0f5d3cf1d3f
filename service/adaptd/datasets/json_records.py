"""JSON Lines and JSON arrays, one record in memory at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.columns import Columns, count_roles
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Row, Table, check_width, grid_table
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput

_BLOCK = 65_536
_SPACE = re.compile(r"\s*")
# Numbers stay as they were written, and pandas' NaN is a missing value.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


def read_json(
    stream: IO[str], name: str, columns: Columns, limits: DatasetLimits, warnings: Warnings
) -> Table:
    def records() -> Iterator[tuple[int, Any]]:
        stream.seek(0)
        return enumerate(_records(_Scanner(stream, name, limits), columns), 1)

    if isinstance(next(records(), (0, None))[1], list):
        rows = (Row(n, list(map(_cell, r if isinstance(r, list) else [r]))) for n, r in records())
        return grid_table(name, rows, columns, limits, warnings)
    # A field may first appear in the last record, so the names take a pass of their own.
    spellings: dict[str, None] = {}
    for number, record in records():
        if number > limits.max_items:
            raise limits.exceeded("max_items", f"{name} has too many records")
        spellings.update(dict.fromkeys(key for key, _ in _fields(record)))
        check_width(len(spellings), name)
    if not spellings:
        raise InvalidInput(f"{name} is empty.")
    names: dict[str, str] = {}
    for key in spellings:
        names.setdefault(single_line(key).casefold(), single_line(key))
    order = {key: index for index, key in enumerate(names)}
    places = {key: order[single_line(key).casefold()] for key in spellings}

    def row(number: int, record: Any) -> Row:
        cells = [""] * len(names)
        for key, value in _fields(record):
            cells[places[key]] = cells[places[key]] or _cell(value)
        return Row(number, cells)

    return Table(name, list(names.values()), (row(*numbered) for numbered in records()))


def _records(scanner: "_Scanner", columns: Columns) -> Iterator[Any]:
    if scanner.peek() == "[" and not scanner.starts_lines_of_arrays():
        yield from scanner.array()
        return
    values = scanner.sequence()
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0], dict):
        yield from _unwrap(first[0], columns)
    else:
        yield from chain(first, values)


def _unwrap(document: dict[str, Any], columns: Columns) -> list[Any]:
    """The records of a file that is one object."""
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    if len(nested := [each for each in lists if isinstance(each[0], dict)]) == 1:
        return nested[0]
    if values and len(lists) == len(values) and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if not count_roles(list(document), columns):
            return [{"id": key, **value} for key, value in document.items()]
        # By column and then by row, as pandas writes by default.
        return [{name: each.get(key) for name, each in document.items()} for key in values[0]]
    if all(isinstance(value, str) for value in values) and not count_roles(list(document), columns):
        return [{"id": key, "value": value} for key, value in document.items()]
    return [document]


def _fields(record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(record, dict):
        if record is not None:
            yield "text", record
        return
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _cell(value: Any) -> str:
    if isinstance(value, list) and len(value) <= 1:
        return _cell(value[0]) if value else ""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class _Scanner:
    """Feeds the standard parser from a stream, one value at a time."""

    def __init__(self, stream: IO[str], name: str, limits: DatasetLimits) -> None:
        self._stream, self._name, self._limits = stream, name, limits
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
        return f"line {number} of {self._name}"
