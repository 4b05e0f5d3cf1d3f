"""What every table reader returns, and how a header is told from titles and data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.columns import Columns, are_numbers, count_roles, is_label_like, is_sure_name
from adaptd.datasets.kinds import Kind, kind_of_name
from adaptd.datasets.summary import Warnings
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput

MAX_COLUMNS = 20_000

_SAMPLE_ROWS = 1000
_SAMPLE_CHARS = 2_000_000
_MAX_TITLE_ROWS = 30


class Row(NamedTuple):
    number: int  # As a spreadsheet or an editor shows it.
    cells: list[str]


class Images(NamedTuple):
    column: str
    contents: Iterator[bytes]  # One for each row.


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Iterator[Row]  # Each with one cell for each column.
    has_header: bool = True
    images: Images | None = None
    apart: set[str] = field(default_factory=set)  # Keys of declared classes that differ in case.
    encoding: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)

    def described(self) -> "Table":
        """All but its rows, and whatever memory they hold."""
        return replace(self, rows=iter(()), images=None)

    def sample(self) -> list[list[str]]:
        """The first values of each column. The rows are still to come afterwards."""
        head, self.rows = peek(self.rows)
        return [[row.cells[index].strip() for row in head] for index in range(len(self.columns))]


class Header(NamedTuple):
    roles: int  # How many of text, label, id and file it names.
    width: int
    position: int


def peek(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    head, chars = [], 0
    for row in islice(rows, _SAMPLE_ROWS):
        head.append(row)
        chars += sum(map(len, row.cells)) + len(row.cells)
        if chars > _SAMPLE_CHARS:
            break
    return head, chain(head, rows)


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def check_width(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        raise InvalidInput(f"{name} has more than {MAX_COLUMNS:,} columns. Keep the ones to read.")


def find_named_header(head: list[Row], columns: Columns) -> Header | None:
    """The row that names most of the columns we look for, with nothing but titles above it."""
    rows = [row.cells for row in head]
    found = []
    for position, cells in enumerate(rows[:_MAX_TITLE_ROWS]):
        roles = count_roles(cells, columns)
        if roles and _is_header(cells, roles, rows[:position], rows[position + 1 :], columns):
            found.append(Header(roles, filled(cells), position))
    return max(found, key=lambda header: (header.roles, header.width), default=None)


def _is_header(
    cells: list[str], roles: int, above: list[list[str]], below: list[list[str]], columns: Columns
) -> bool:
    """A known word is weak evidence: `comment` may be a class, and `Nice post` a text."""
    sure = any(is_sure_name(cell, columns) for cell in cells)
    titles = [row for row in above if filled(row) and not row[0].startswith("#")]
    below = [row for row in below if filled(row)]
    if filled(cells) == 1:
        set_apart = not titles or (sure and len(titles) <= 3 and not filled(above[-1]))
        name = "".join(cells).strip()
        name_like = sure or " " not in name or name.istitle()
        spills = any(filled(row[len(cells) :]) for row in below[:1])
        return set_apart and name_like and not spills
    if (sure and roles > 1) or cells[0] == "filename":
        return True
    is_known = sure or roles > 1
    names_a_file = any(kind_of_name(cell) is not Kind.OTHER for cell in cells)
    if _recurs(cells, below) or (names_a_file and not is_known):
        return False
    if is_known and not titles:
        return True
    fitting = sum(len(row) > 1 and not filled(row[len(cells) :]) for row in below)
    narrower = all(filled(row) < filled(cells) for row in titles)
    return fitting > 0.8 * len(below) and (narrower or roles > 1)


def _are_names(cells: list[str]) -> bool:
    """Short or a form's question, and none of them a sentence or a file name."""
    return all(
        cell.endswith("?")
        or (len(cell) <= 60 and len(cell.split()) <= 6 and not re.search(r"\.\w{3,4}$|[.!]$", cell))
        for cell in cells
    )


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a cell comes again further down its column, as labels do and names do not."""
    return any(
        cell.strip() and cell.strip() == other.strip()
        for row in below
        if row != cells
        for cell, other in zip(cells, row, strict=False)
    )


def _find_unnamed_header(head: list[Row]) -> int | None:
    """A first full row of cells that head their columns without belonging to them."""
    width = max(filled(row.cells) for row in head)
    position = next(index for index, row in enumerate(head) if filled(row.cells) >= min(width, 2))
    cells, below = head[position].cells, [row.cells for row in head[position + 1 :]]
    names = [cell.strip() for cell in cells if cell.strip()]
    if width < 2 or not below:
        return None
    if names == [str(number) for number in range(len(names))]:  # How pandas writes no names.
        return position
    if any(name.isdigit() for name in names) or _recurs(cells, below):
        return None
    for index, cell in enumerate(cells):
        values = [row[index].strip() for row in below if index < len(row) and row[index].strip()]
        wordy = all(len(value.split()) > len(cell.split()) for value in values)
        repeats = is_label_like(values) and len(set(values)) <= len(values) / 2
        numbered = are_numbers(values) and not are_numbers([cell])
        if values and (numbered or ((wordy or repeats) and _are_names(cells))):
            return position
    return None


def grid_table(
    name: str,
    rows: Iterator[Row],
    columns: Columns,
    limits: DatasetLimits,
    warnings: Warnings,
    *,
    ragged: bool = False,
) -> Table:
    """A table from rows of cells that may or may not start with titles and a header.

    `ragged` drops cells beyond the header: in a sheet they are notes, not a text split in two.
    """
    head, rows = peek(bounded(rows, name, limits))
    if not any(filled(row.cells) for row in head):
        raise InvalidInput(f"{name} is empty.")
    named = find_named_header(head, columns)
    position = named.position if named else _find_unnamed_header(head)
    below = head if position is None else head[position + 1 :]
    widths = Counter(len(row.cells) for row in below if filled(row.cells))
    usual = max(widths, key=None if ragged else lambda width: (widths[width], -width), default=0)
    if position is None:
        numbers = [str(number) for number in range(1, usual + 1)]
        return Table(name, numbers, _data_rows(name, rows, None, usual, usual, warnings), False)
    header = head[position].cells
    names = [single_line(cell) or str(number) for number, cell in enumerate(header, 1)]
    body: Iterator[Row] = islice(rows, position + 1, None)
    if ragged:
        body = (Row(number, cells[: len(names)]) for number, cells in body)
    return Table(name, names, _data_rows(name, body, header, len(names), usual, warnings))


def bounded[Line](rows: Iterator[Line], name: str, limits: DatasetLimits) -> Iterator[Line]:
    """Blank rows are not items, yet a file of nothing else must end too."""
    yield from islice(rows, 3 * limits.max_items + _SAMPLE_ROWS)
    if next(rows, None):
        raise limits.exceeded("max_items", f"{name} has too many rows")


def _data_rows(
    name: str,
    rows: Iterator[Row],
    header: list[str] | None,
    width: int,
    usual: int,
    warnings: Warnings,
) -> Iterator[Row]:
    """`usual` is how many cells most rows have: more than `width` if each ends in a separator."""
    last = None
    for row in rows:
        number, cells = row
        # Alone in its row, a quoted empty cell is an item with no text.
        if not "".join(cells).strip() and (width > 1 or cells != [""]):
            continue
        if width > 1 and cells == header:  # Left by joining several files.
            continue
        if len(cells) != width:
            # An empty extra cell may be the last column's, pushed out by a separator in a text.
            if filled(cells[width:]) or len(cells) > max(width, usual):
                raise InvalidInput(
                    f"Row {number} of {name} has {len(cells)} values for {width} columns. "
                    "Put double quotes around a text that holds the separator."
                )
            row = Row(number, (cells + [""] * width)[:width])
        if width == 1 and last is not None and number > last + 1:
            warnings.add("blank_rows", f"before row {number} of {name}")
        last = number
        yield row
