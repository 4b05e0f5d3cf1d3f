"""xlsx. openpyxl is imported on first use: most uploads do not need it."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any
from xml.parsers import expat

from adaptd.datasets.archives import open_zip
from adaptd.datasets.cells import naming_damage, shown
from adaptd.datasets.reading import Reading
from adaptd.datasets.table import Row, Table, filled, find_named_header, grid_table, peek
from adaptd.errors import InvalidInput

_SHEET_ROWS = 1_048_576

# For each row at which merged cells start, their columns from 0 and their last rows.
Merges = dict[int, list[tuple[int, int]]]


def read_workbook(file: IO[bytes], name: str, reading: Reading) -> Table:
    import openpyxl

    limits = reading.limits
    archive = open_zip(file, name, limits)
    size = sum(info.file_size for info in archive.filelist)
    if size > limits.max_workbook_bytes:
        problem = f"{name} unpacks to {size:,} bytes; save it as CSV"
        raise limits.exceeded("max_workbook_bytes", problem)
    with naming_damage(name, "xlsx workbook"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    roles = {}
    for sheet in book.worksheets:
        head = peek(_sheet_rows(sheet, name, {}))[0] if sheet.sheet_state == "visible" else []
        if any(row.cells for row in head):
            header = find_named_header(head, reading.columns)
            roles[sheet.title] = header.roles if header else 0
    if not roles:
        raise InvalidInput(f"{name} is empty.")
    title = _choose_sheet(roles, name, reading)
    with naming_damage(name, "xlsx workbook"):
        merges = _merges(archive, book[title])
    rows = _sheet_rows(book[title], name, merges)
    table = grid_table(name, rows, reading.columns, limits, reading.warnings, ragged=True)
    table.sheet, table.sheets = title, list(roles)
    return table


def _choose_sheet(roles: dict[str, int], name: str, reading: Reading) -> str:
    """The one asked for, else the first whose header names most of the columns we look for."""
    if wanted := reading.columns.sheet:
        choices = {str(position): title for position, title in enumerate(roles, 1)}
        choices |= {title.strip().casefold(): title for title in roles}
        if title := choices.get(wanted.strip().casefold()):
            return title
        listing = ", ".join(map(repr, list(roles)[:50]))
        raise InvalidInput(
            f"sheet is {wanted!r}, but the sheets of {name} with data are {listing}."
        )
    chosen = max(roles, key=roles.__getitem__)
    for title in roles:
        if title != chosen:
            reading.warnings.add("ignored_sheets", f"{title!r} ({chosen!r} was read)")
    return chosen


def _merges(archive: zipfile.ZipFile, sheet: Any) -> Merges:
    """They are listed after the rows, and openpyxl reads them only when it holds a whole sheet."""
    from openpyxl.utils import range_boundaries

    merges: Merges = defaultdict(list)

    def note(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("mergeCell"):
            left, top, _, bottom = range_boundaries(attributes["ref"])
            if left and top and bottom and bottom > top:
                merges[top].append((left - 1, bottom))

    parser = expat.ParserCreate()
    parser.StartElementHandler = note
    with archive.open(sheet._worksheet_path) as xml:
        parser.ParseFile(xml)
    return merges


def _sheet_rows(sheet: Any, name: str, merges: Merges) -> Iterator[Row]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    spanning: dict[int, tuple[int, str]] = {}
    with naming_damage(name, "xlsx workbook"):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _SHEET_ROWS:
                raise ValueError("it has more rows than a sheet can")
            cells = ["" if cell.value is None else _shown_in_sheet(cell) for cell in row]
            while cells and not filled(cells[-1:]):
                cells.pop()
            for column, bottom in merges.get(number, ()):
                if column < len(cells):
                    spanning[column] = bottom, cells[column]
            # A cell that is merged downwards belongs to each row beside it.
            for column, (bottom, value) in list(spanning.items()) if cells else ():
                if number > bottom:
                    del spanning[column]
                else:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = value
            yield Row(number, cells)


def _shown_in_sheet(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return "#N/A"  # Whatever the error, its row keeps its place and the cell is no value.
    if isinstance(value, str):
        # A workbook holds a control character, such as a carriage return, as _x000D_.
        return re.sub("_x(00[01][0-9A-F])_", lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and (
        digits := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format)
    ):
        decimals = len(digits[2] or "")
        return f"{value:0{len(digits[0])}.{decimals}f}"
    return shown(value)
