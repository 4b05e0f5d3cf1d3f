"""What every table reader returns, and how a header is told from titles and data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from adaptd.datasets.columns import Columns, count_roles, is_label_like
from adaptd.datasets.summary import Warnings
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput

_SAMPLE_ROWS = 1000
_SAMPLE_CHARS = 2_000_000
_MAX_TITLE_ROWS = 30


class Row(NamedTuple):
    number: int  # As a spreadsheet or an editor shows it.
    cells: list[str]


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Iterator[Row]  # Each with one cell for each column.
    has_header: bool = True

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


def find_named_header(head: list[Row], columns: Columns) -> Header | None:
    """The row that names most of the columns we look for, with nothing but titles above it."""
    found = []
    for position, (_, cells) in enumerate(head[:_MAX_TITLE_ROWS]):
        roles, width = count_roles(cells, columns), filled(cells)
        if roles > 1 or (roles and _is_header_by_one_name(head, position, columns)):
            found.append(Header(roles, width, position))
    return max(found, key=lambda header: (header.roles, header.width), default=None)


def _is_header_by_one_name(head: list[Row], position: int, columns: Columns) -> bool:
    """One known word is weak evidence: `comment` may be a class, and `Text` a text."""
    cells = head[position].cells
    above = [filled(row.cells) for row in head[:position]]
    below = [row.cells for row in head[position + 1 :]]
    if filled(cells) == 1:
        set_apart = not any(above) or (not above[-1] and sum(above) <= 3 and position <= 5)
        return set_apart and not any(filled(row[len(cells) :]) for row in below[:1])
    return max(above, default=0) < filled(cells) and _looks_like_names(cells, below)


def _looks_like_names(cells: list[str], below: list[list[str]]) -> bool:
    if any(
        len(cell) > 60 or len(cell.split()) > 6 or re.search(r"\.\w{3,4}$|[.!]$", cell)
        for cell in cells
    ):
        return False
    return not any(
        cell.strip() and cell.strip() == other.strip()
        for row in below
        if row != cells
        for cell, other in zip(cells, row, strict=False)
    )


def _find_unnamed_header(head: list[Row]) -> int | None:
    """A first full row of short words that head their columns without belonging to them."""
    width = max(filled(row.cells) for row in head)
    position = next(index for index, row in enumerate(head) if filled(row.cells) >= min(width, 2))
    cells, below = head[position].cells, [row.cells for row in head[position + 1 :]]
    names = [cell.strip() for cell in cells if cell.strip()]
    if width < 2 or not below:
        return None
    if names == [str(number) for number in range(len(names))]:  # How pandas writes no names.
        return position
    if any(name.isdigit() for name in names) or not _looks_like_names(cells, below):
        return None
    for index, cell in enumerate(cells):
        values = [row[index].strip() for row in below if index < len(row) and row[index].strip()]
        wordy = all(len(value.split()) > len(cell.split()) for value in values)
        repeats = is_label_like(values) and len(set(values)) <= len(values) / 2
        if values and (wordy or repeats or all(value.isdigit() for value in values)):
            return position
    return None


def grid_table(
    name: str, rows: Iterator[Row], columns: Columns, warnings: Warnings, *, ragged: bool = False
) -> Table:
    """A table from rows of cells that may or may not start with titles and a header.

    `ragged` drops cells beyond the header: in a sheet they are notes, not a text split in two.
    """
    head, rows = peek(rows)
    if not any(filled(row.cells) for row in head):
        raise InvalidInput(f"{name} is empty.")
    named = find_named_header(head, columns)
    position = named.position if named else _find_unnamed_header(head)
    if position is None:
        width = max(len(row.cells) for row in head)
        numbers = [str(number) for number in range(1, width + 1)]
        return Table(name, numbers, _data_rows(name, rows, None, width, warnings), False)
    header = head[position].cells
    names = [single_line(cell) or str(number) for number, cell in enumerate(header, 1)]
    body: Iterator[Row] = islice(rows, position + 1, None)
    if ragged:
        body = (Row(number, cells[: len(names)]) for number, cells in body)
    return Table(name, names, _data_rows(name, body, header, len(names), warnings))


def _data_rows(
    name: str, rows: Iterator[Row], header: list[str] | None, width: int, warnings: Warnings
) -> Iterator[Row]:
    last = None
    for row in rows:
        number, cells = row
        # Alone in its row, a quoted empty cell is an item with no text.
        if not "".join(cells).strip() and (width > 1 or cells != [""]):
            continue
        if width > 1 and cells == header:  # Left by joining several files.
            continue
        if len(cells) != width:
            if filled(cells[width:]):
                raise InvalidInput(
                    f"Row {number} of {name} has {len(cells)} values for {width} columns. "
                    "Put double quotes around a text that holds the separator."
                )
            row = Row(number, (cells + [""] * width)[:width])
        if width == 1 and last is not None and number > last + 1:
            warnings.add("blank_rows", f"before row {number} of {name}")
        last = number
        yield row
