"""Given labels as a table, which may be filled in or corrected in a spreadsheet."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.archives import Unpacker, Upload
from adaptd.datasets.columns import Columns, name_key
from adaptd.datasets.reading import Reading
from adaptd.datasets.spellings import ClassFinder
from adaptd.datasets.table import Table
from adaptd.datasets.tables import open_table
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput
from adaptd.schemas.predictions_csv import csv_lines, unguarded

# A spreadsheet rewrites ids such as 007, 1e5 and 3-4, but leaves a position alone.
_POSITION = "adaptd_index"
_REWRITTEN = re.compile(
    r"(?i)(?![1-9]\d{0,10}$)(?=.*\d)([-+$€£(),./:%\d\set]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m)+"
    r"|true|false"
)
CELL_CHARS = 32_000  # Excel holds 32,767


def sheet_lines(
    rows: Iterable[tuple[str, str | None, str | None, int]], *, exact: bool = False
) -> Iterator[str]:
    """From the id, label, text and position of each item."""
    yield "\ufeff"  # or Excel reads UTF-8 as a legacy encoding
    yield from csv_lines(rows, ["id", "label", "text", _POSITION], exact=exact)


class SheetReader:
    def __init__(self, ids: Sequence[str], classes: Collection[str]) -> None:
        self._ids, self._classes = ids, classes
        self._positions = {item: at for at, item in enumerate(ids)}
        self._finder = ClassFinder(classes)

    def read(
        self, upload: Upload, encoding: str | None, scratch: Path, limits: DatasetLimits
    ) -> dict[str, str]:
        """Labels by item id. A row with no label says nothing."""
        reading = Reading(Columns(id="id", label="label", encoding=encoding), limits, scratch)
        with ExitStack() as cleanup:
            members = Unpacker(reading, cleanup).unpack([upload])
            if len(members) != 1:
                raise InvalidInput(f"{upload.name} must be one table, with columns id and label.")
            with open_table(members[0], reading) as table:
                return self._labels_of(table)

    def _labels_of(self, table: Table) -> dict[str, str]:
        names = [name_key(name) for name in table.columns]
        if names.count("id") != 1 or names.count("label") != 1:
            raise InvalidInput(f"{table.name} needs a header with one column id and one label.")
        labels: dict[str, str] = {}
        for number, cells in table.rows:
            row = dict(zip(names, map(single_line, cells), strict=True))
            if not row["label"]:
                continue
            place, label = f"Row {number} of {table.name}", self._label(row["label"])
            item = self._item(row["id"], row.get(name_key(_POSITION), ""), place)
            if labels.setdefault(item, label) != label:
                raise InvalidInput(
                    f"{place} labels {item[:200]!r} as {label[:200]!r}, and an earlier row as "
                    f"{labels[item][:200]!r}. Keep one of them."
                )
        return labels

    def _item(self, cell: str, position: str, place: str) -> str:
        if not position:
            for item in (cell, unguarded(cell)):
                if item in self._positions:
                    return item
        elif re.fullmatch("[0-9]{1,9}", position) and int(position) < len(self._ids):
            item = self._ids[int(position)]
            if single_line(item) in (cell, unguarded(cell)) or _REWRITTEN.fullmatch(item):
                return item
        at = f" at {_POSITION} {position[:20]}" if position else ""
        raise InvalidInput(
            f"{place}: the dataset has no item {cell[:200]!r}{at}. Is the file of another dataset?"
        )

    def _label(self, cell: str) -> str:
        """A spreadsheet may have turned the class 01 or 1.0 into 1."""
        if found := self._finder.find(cell) or self._finder.find(unguarded(cell)):
            return found
        number = _number(cell)
        equal = [name for name in self._classes if number is not None and _number(name) == number]
        return equal[0] if len(equal) == 1 else unguarded(cell)


def _number(text: str) -> Decimal | None:
    with suppress(InvalidOperation):
        return number if (number := Decimal(text)).is_finite() else None
    return None
