"""Predictions as CSV that a spreadsheet will not run."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# These start like a formula and cannot be one: -1, +0.5, -1e3, -5%, and grades such as + or --.
_HARMLESS = re.compile(r"[+-](\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?%?|[+-]+")
_ROWS_PER_CHUNK = 4096


def safe_cell(value: str) -> str:
    return f"'{value}" if _FORMULA.match(value) and not _HARMLESS.fullmatch(value) else value


def csv_lines(rows: Iterable[tuple[str, str | None, float | None]]) -> Iterator[str]:
    """The header, then (id, label, confidence) rows, many lines to a string."""
    yield "id,label,confidence\r\n"
    cells = (
        (safe_cell(item), safe_cell(label or ""), "" if confidence is None else f"{confidence:.6f}")
        for item, label, confidence in rows
    )
    while chunk := list(islice(cells, _ROWS_PER_CHUNK)):
        lines = io.StringIO()
        csv.writer(lines).writerows(chunk)
        yield lines.getvalue()
