"""Lines to rows by the rules of CSV, and what to do where a file breaks them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import count

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Row, check_width, filled
from adaptd.errors import InvalidInput

ONE_COLUMN = "\x1f"  # A delimiter that no text holds.
_BACKSLASHED = re.compile(r'\\(["\\])')

# The limit is one number for the whole process; `RowSplitter` bounds each row in its place.
csv.field_size_limit(2**31 - 1)


class RowSplitter:
    """`usual` are the file's first rows, by which a stray quote is told from a quoted text."""

    def __init__(
        self,
        lines: Iterator[str],
        delimiter: str,
        name: str,
        limits: DatasetLimits,
        warnings: Warnings,
        usual: Sequence[Row] = (),
    ) -> None:
        self._lines, self._delimiter, self._name = lines, delimiter, name
        self._max_chars, self._warnings = limits.record_chars, warnings
        self._put_back: deque[str] = deque()
        widths = Counter(len(row.cells) for row in usual if filled(row.cells))
        self._width = max(widths, key=widths.__getitem__, default=0)
        self._values = {place for row in usual for place in enumerate(row.cells) if place[1]}

    def __iter__(self) -> Iterator[Row]:
        for number in count(1):
            line = self._next_line()
            if not line:
                return
            cells = self._cells(line, number) if line.strip() else []
            check_width(len(cells), self._name)
            yield Row(number, cells)

    def _next_line(self) -> str:
        return self._put_back.popleft() if self._put_back else next(self._lines, "")

    def _cells(self, line: str, number: int) -> list[str]:
        cells, record = self._parse(line, backslashes=False)
        is_sound = cells is not None and len(cells) <= (self._width or len(cells))
        if not is_sound and any('\\"' in each for each in record):  # As Spark writes a quote.
            self._put_back.extendleft(reversed(record[1:]))
            cells, record = self._parse(line, backslashes=True)
        if cells is not None and not self._are_rows(record):
            return cells
        # Programs write tabs and lone columns without quoting. Elsewhere an open quote means that
        # the file was cut short or edited, and nothing says where the text ends.
        if self._delimiter not in ("\t", ONE_COLUMN) and line.count('"') % 2:
            raise InvalidInput(
                f"Row {number} of {self._name} opens a double quote that is not closed where its "
                'cell ends. Close it, and write a quote inside a quoted text twice ("").'
            )
        if cells is not None:
            self._warnings.add("stray_quotes", f"row {number} of {self._name}")
        self._put_back.extendleft(reversed(record[1:]))
        return [_unquoted(cell) for cell in self._split(line)]

    def _parse(self, first: str, *, backslashes: bool) -> tuple[list[str] | None, list[str]]:
        """The row that starts with this line, or None if it is not CSV; and the lines read."""
        record: list[str] = []

        def lines() -> Iterator[str]:
            line, chars = first, 0
            while line:
                record.append(line)
                chars += len(line)
                if chars > self._max_chars:
                    return
                yield _BACKSLASHED.sub(_as_csv, line) if backslashes else line
                line = self._next_line()

        reader = csv.reader(lines(), delimiter=self._delimiter, strict=True, skipinitialspace=True)
        try:
            return next(reader, None), record
        except csv.Error:
            return None, record

    def _are_rows(self, record: list[str]) -> bool:
        """Whether the lines between two quotes are rows of the table rather than of one text."""
        if len(record) == 1 or self._width < 2:
            return False
        lines = [self._split(line) for line in record if line.strip()]
        rows = [cells for cells in lines if len(cells) == self._width]
        if len(rows) <= 0.75 * len(lines):
            return False
        # Prose has commas on every line by chance, but no labels after them.
        return self._delimiter == "\t" or any(
            all((column, cells[column]) in self._values for cells in rows)
            for column in range(self._width)
        )

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\n").split(self._delimiter)


def _as_csv(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"


def _unquoted(cell: str) -> str:
    whole = re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', cell)
    return whole[1].replace('""', '"') if whole else cell
