"""JSON Lines and JSON documents as tables."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from adaptd.datasets.cells import list_cell
from adaptd.datasets.columns import Columns, count_roles, is_sure_name
from adaptd.datasets.folders import SPLITS
from adaptd.datasets.json_scanner import JsonScanner
from adaptd.datasets.label_studio import flatten_task
from adaptd.datasets.reading import Reading
from adaptd.datasets.table import Row, Table, check_width, grid_table
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput


def read_json(stream: IO[str], name: str, reading: Reading) -> Table:
    columns, limits = reading.columns, reading.limits

    def records() -> Iterator[tuple[int, Any]]:
        stream.seek(0)
        return enumerate(map(flatten_task, _records(JsonScanner(stream, name, limits), reading)), 1)

    if isinstance(next(records(), (0, None))[1], list):
        rows = (Row(n, list(map(_cell, r if isinstance(r, list) else [r]))) for n, r in records())
        return grid_table(name, rows, columns, limits, reading.warnings)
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


def _records(scanner: JsonScanner, reading: Reading) -> Iterator[Any]:
    if scanner.peek() == "[" and not scanner.starts_lines_of_arrays():
        yield from scanner.array()
        return
    values = scanner.sequence()
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0], dict):
        yield from _unwrap(first[0], scanner.name, reading.columns)
    else:
        yield from chain(first, values)


def _unwrap(document: dict[str, Any], name: str, columns: Columns) -> list[Any]:
    """The records of a file that is one object."""
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value]
    nested = [each for each in lists if isinstance(each[0], dict | list)]
    named = count_roles(list(document), columns)
    if flatten_task(document) is not document or any(
        isinstance(value, str) and is_sure_name(key, columns) for key, value in document.items()
    ):
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    are_splits = len(lists) > 1 and {key.lower() for key in document} <= SPLITS
    are_columns = len(lists) == len(values) > 0 and len(set(map(len, lists))) == 1
    if are_columns and not are_splits and (named or not nested):
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if len(nested) == 1:
        return nested[0]
    if values and all(isinstance(value, dict) for value in values):
        if not named:
            return [{"id": key, **value} for key, value in document.items()]
        # By column and then by row, as pandas writes by default.
        return [{name: each.get(key) for name, each in document.items()} for key in values[0]]
    if any(len(each) > 1 for each in lists):
        keys = ", ".join(repr(key[:60]) for key in list(document)[:10])
        raise InvalidInput(
            f"{name} holds its data in parts, under {keys}. "
            'Save it as one array of records: [{"text": ..., "label": ...}, ...].'
        )
    if all(isinstance(value, str) for value in values) and not named:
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
    if isinstance(value, list):
        return list_cell(list(map(_cell, value)))
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
