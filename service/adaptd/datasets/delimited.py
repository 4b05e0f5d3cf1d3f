"""CSV, TSV and plain lines.

Dialect sniffers misread titles and prose with commas. We know what they do not: the names of
the columns we look for, and what a column of labels is like.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice
from typing import IO

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.columns import Columns, is_label_like
from adaptd.datasets.lines import fasttext_table, is_fasttext, split_path_list
from adaptd.datasets.quoting import ONE_COLUMN, RowSplitter
from adaptd.datasets.reading import Reading
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Row, Table, filled, find_named_header, grid_table
from adaptd.errors import InvalidInput

_DELIMITERS = "\t,;|"
_HEAD_LINES = 300
_HEAD_CHARS = 1_000_000


def read_delimited(stream: IO[str], name: str, reading: Reading, *, plain: bool) -> Table:
    """`plain` is for a file whose name does not promise a table: its quotes may be just quotes."""
    columns, limits, warnings = reading.columns, reading.limits, reading.warnings
    lines = _unfenced(_lines(stream, name, limits))
    head: list[str] = []
    chars = 0
    while len(head) < _HEAD_LINES and chars < _HEAD_CHARS and (line := next(lines, None)):
        head.append(line)
        chars += len(line)
    if is_fasttext(head):
        return fasttext_table(name, chain(head, lines), limits)
    delimiter: str | None
    if head and (declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', head[0], re.IGNORECASE)):
        delimiter, head[0] = declared[1], "\n"
    else:
        delimiter = _choose_delimiter(head, columns, limits, plain)
    lines = chain(head, lines)
    rows: Iterator[Row]
    if delimiter is None:
        rows = (Row(number, [line] if line.strip() else []) for number, line in enumerate(lines, 1))
    else:
        usual = _head_rows(head, delimiter, limits)
        rows = iter(RowSplitter(lines, delimiter, name, limits, warnings, usual))
    return split_path_list(grid_table(name, rows, columns, limits, warnings))


def _head_rows(head: list[str], delimiter: str, limits: DatasetLimits) -> list[Row]:
    rows: list[Row] = []
    with suppress(InvalidInput):  # The head may end inside a quoted text.
        rows.extend(RowSplitter(iter(head), delimiter, "", limits, Warnings()))
    return rows


def _lines(stream: IO[str], name: str, limits: DatasetLimits) -> Iterator[str]:
    room = limits.record_chars
    for number in count(1):
        line = stream.readline(room)
        if not line:
            return
        if len(line) == room:
            raise limits.exceeded("max_text_chars", f"Line {number} of {name} is too long")
        yield line.replace(ONE_COLUMN, "").removeprefix("\ufeff") or "\n"


def _unfenced(lines: Iterator[str]) -> Iterator[str]:
    """A table copied from a chat or a README keeps its Markdown fence."""
    first = list(islice(lines, 1))
    if first and re.fullmatch(r"```\w*\s*", first[0]):
        return chain(["\n"], ("\n" if line.strip() == "```" else line for line in lines))
    return chain(first, lines)


def _choose_delimiter(
    head: list[str], columns: Columns, limits: DatasetLimits, plain: bool
) -> str | None:
    readings = {each: _head_rows(head, each, limits) for each in _DELIMITERS + ONE_COLUMN}
    headers = {
        delimiter: header
        for delimiter, rows in readings.items()
        if (header := find_named_header(rows, columns))
    }
    alone = headers.get(ONE_COLUMN)
    wide = {
        delimiter: (header.roles, header.width)
        for delimiter, header in headers.items()
        if len(readings[delimiter][header.position].cells) > 1
        # Under the header of a lone column, a text with commas may name one column by chance.
        and (alone is None or header.roles > 1)
    }
    if wide:
        return max(wide, key=wide.__getitem__)
    if alone:
        return ONE_COLUMN
    for delimiter in _DELIMITERS:
        if _is_regular(readings[delimiter], delimiter, head, plain):
            return delimiter
    return None if plain else ONE_COLUMN


def _is_regular(rows: list[Row], delimiter: str, head: list[str], plain: bool) -> bool:
    """Whether the delimiter makes columns, rather than being punctuation."""
    cells = [row.cells for row in rows if filled(row.cells)]
    if not cells:
        return False
    width, times = Counter(map(len, cells)).most_common(1)[0]
    if width == 1 or times < 0.8 * len(cells):
        return False
    if delimiter == "\t":
        return True
    values = [
        list(column) for column in zip(*(row for row in cells if len(row) == width), strict=True)
    ]
    labelled = any(
        is_label_like(column) and len(set(column)) <= (len(column) + 1) / 2 for column in values
    )
    tight = sum(bool(re.search(rf"\{delimiter}[^\s]", line)) for line in head) >= times
    return (tight and labelled) if plain else (tight or labelled)
