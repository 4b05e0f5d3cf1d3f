"""Typed cells as the strings that their owner sees, and cells that only look like values."""

import ast
import datetime
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from adaptd.datasets.text import single_line
from adaptd.errors import AdaptdError, InvalidInput

_FAILED_FORMULA = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR)!)")
_LIST_OF_NAMES = re.compile(r"""\s*(?:\{"choices": ?)?(\[(?:\s*["'].*["']\s*)?\])\}?\s*""")
_MAX_LIST_CHARS = 10_000


def shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return list_cell([shown(each) for each in value])
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=lambda _: None)
    return str(value)


def list_cell(values: list[str]) -> str:
    """A list of one is its value. `labels_in` reads a longer one back."""
    return json.dumps(values, ensure_ascii=False) if len(values) > 1 else "".join(values)


def labels_in(cell: str) -> list[str]:
    """The distinct labels of a cell, which may be a list as JSON or pandas writes one."""
    if len(cell) < _MAX_LIST_CHARS and (written := _LIST_OF_NAMES.fullmatch(cell)):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return list(dict.fromkeys(map(str, ast.literal_eval(written[1]))))
    return [cell]


def unless_error(cell: str) -> str:
    """A spreadsheet's #N/A stands for no value, also once the sheet is saved as CSV."""
    return "" if cell.startswith("#") and _FAILED_FORMULA.fullmatch(cell) else cell


@contextmanager
def naming_damage(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except (AdaptdError, MemoryError):
        raise
    except Exception as error:  # pyarrow and openpyxl raise many types on damaged files.
        raise InvalidInput(
            f"{name} is not a readable {what} ({single_line(str(error))})."
        ) from error
