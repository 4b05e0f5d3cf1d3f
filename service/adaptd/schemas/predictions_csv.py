"""CSV that a spreadsheet will not run."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

COLUMNS = ("id", "label", "confidence", "unknown")
GUARDED_HEADER = "X-Adaptd-Guarded-Cells"

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# These start like a formula and cannot be one: -1, +0.5, -1e3, -5%, and grades such as + or --.
_HARMLESS = re.compile(r"[+-](\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?%?|[+-]+")
_CHARS_PER_CHUNK = 256 * 1024

Cell = str | float | bool | None


def needs_guard(value: Cell) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value)) and not _HARMLESS.fullmatch(value)


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and needs_guard(cell[1:]) else cell


def csv_lines(
    rows: Iterable[Sequence[Cell]], columns: Sequence[str] = COLUMNS, *, exact: bool = False
) -> Iterator[str]:
    """The header, then the rows, many lines to a string. `exact` leaves formulas as they are."""
    lines = io.StringIO()
    writer = csv.writer(lines)
    for row in chain([columns], rows):
        if lines.tell() > _CHARS_PER_CHUNK:
            yield lines.getvalue()
            lines.truncate(lines.seek(0))
        writer.writerow([_written(value, exact) for value in row])
    yield lines.getvalue()


def _written(value: Cell, exact: bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6f}"
    if value is None:
        return ""
    return f"'{value}" if not exact and needs_guard(value) else str(value)
