"""Parquet and xlsx, whose typed cells become the strings that their owner sees.

Their libraries are imported on first use: most uploads need neither.
"""

import datetime
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.archives import open_zip
from adaptd.datasets.columns import Columns
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import (
    Row,
    Table,
    check_width,
    filled,
    find_named_header,
    grid_table,
    peek,
)
from adaptd.datasets.text import single_line
from adaptd.errors import AdaptdError, InvalidInput

_SHEET_ROWS = 1_048_576
_PARQUET_BATCH_ROWS = 64


def read_parquet(file: IO[bytes], name: str, limits: DatasetLimits) -> Table:
    import pyarrow.parquet

    with _naming_damage(name, "Parquet file"):
        parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1024**2, pre_buffer=False)
        groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
        names = [single_line(column) for column in parquet.schema_arrow.names]
    check_width(len(names), name)
    if parquet.metadata.num_rows > limits.max_items:
        raise limits.exceeded("max_items", f"{name} has {parquet.metadata.num_rows:,} rows")
    if sum(group.total_byte_size for group in groups) > limits.max_unpacked_bytes:
        raise limits.exceeded("max_unpacked_bytes", f"{name} unpacks to too many bytes")
    if any(group.total_byte_size > (group.num_rows + 1) * limits.record_chars for group in groups):
        raise limits.exceeded("max_text_chars", f"The rows of {name} are too long")

    def cells() -> Iterator[list[str]]:
        with _naming_damage(name, "Parquet file"):
            for batch in parquet.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False):
                for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    yield [_shown(value) for value in values]

    return Table(name, names, (Row(*numbered) for numbered in enumerate(cells(), 1)))


def read_workbook(
    file: IO[bytes], name: str, columns: Columns, limits: DatasetLimits, warnings: Warnings
) -> Table:
    """The first visible sheet with a known header, or else the first with anything in it."""
    import openpyxl

    size = sum(info.file_size for info in open_zip(file, name, limits).filelist)
    if size > limits.max_workbook_bytes:
        problem = f"{name} unpacks to {size:,} bytes; save it as CSV"
        raise limits.exceeded("max_workbook_bytes", problem)
    with _naming_damage(name, "xlsx workbook"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = []
    for sheet in book.worksheets:
        head = peek(_sheet_rows(sheet, name))[0] if sheet.sheet_state == "visible" else []
        if any(row.cells for row in head):
            header = find_named_header(head, columns)
            sheets.append((header.roles if header else 0, sheet))
    if not sheets:
        raise InvalidInput(f"{name} is empty.")
    _, chosen = max(sheets, key=lambda scored: scored[0])
    for _, sheet in sheets:
        if sheet is not chosen:
            warnings.add("ignored_sheets", f"{sheet.title!r} ({chosen.title!r} was read)")
    return grid_table(name, _sheet_rows(chosen, name), columns, limits, warnings, ragged=True)


def _sheet_rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    with _naming_damage(name, "xlsx workbook"):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _SHEET_ROWS:
                raise ValueError("it has more rows than a sheet can")
            cells = ["" if cell.value is None else _shown_in_sheet(cell) for cell in row]
            while cells and not filled(cells[-1:]):
                cells.pop()
            yield Row(number, cells)


def _shown_in_sheet(cell: Any) -> str:
    value = cell.value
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
    return _shown(value)


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and len(value) <= 1:
        return _shown(value[0]) if value else ""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=lambda _: None)
    return str(value)


@contextmanager
def _naming_damage(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except (AdaptdError, MemoryError):
        raise
    except Exception as error:  # Both libraries raise many types on damaged files.
        raise InvalidInput(
            f"{name} is not a readable {what} ({single_line(str(error))})."
        ) from error
