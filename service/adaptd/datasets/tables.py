"""Any table file to rows, and rows of text to items."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.archives import Member
from adaptd.datasets.builder import Item, text_content
from adaptd.datasets.columns import ColumnChooser, Columns, NoTextColumn
from adaptd.datasets.delimited import read_delimited
from adaptd.datasets.encoding import open_text
from adaptd.datasets.json_records import read_json
from adaptd.datasets.kinds import Kind
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Table
from adaptd.datasets.typed_tables import read_parquet, read_workbook
from adaptd.schemas.datasets import ColumnChoice

_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^\n]*"\s*[,\]]')


@dataclass
class Reading:
    """The options of one upload, and what is learnt while it is read."""

    columns: Columns
    limits: DatasetLimits
    warnings: Warnings = field(default_factory=Warnings)
    choice: ColumnChoice | None = None


@contextmanager
def open_table(
    member: Member, columns: Columns, limits: DatasetLimits, warnings: Warnings
) -> Iterator[Table]:
    name = member.path
    with member.open() as file:
        if member.kind is Kind.PARQUET:
            yield read_parquet(file, name, limits)
        elif member.kind is Kind.WORKBOOK:
            yield read_workbook(file, name, columns, limits, warnings)
        else:
            with open_text(file, name) as stream:
                is_json = member.kind is Kind.JSON or _STARTS_AS_JSON.match(stream.read(1000))
                stream.seek(0)
                if is_json:
                    yield read_json(stream, name, columns, limits, warnings)
                else:
                    plain = member.kind is not Kind.DELIMITED
                    yield read_delimited(stream, name, columns, limits, warnings, plain=plain)


def table_items(members: list[Member], reading: Reading) -> Iterator[Item]:
    """The rows of every table that has text, one table after another."""
    textless: list[NoTextColumn] = []
    read = []
    for member in members:
        try:
            yield from _rows_of(member, reading)
            read.append(member.path)
        except NoTextColumn as error:
            textless.append(error)
            reading.warnings.add("ignored_files", f"{member.path} (no column of text)")
    if not read:
        raise textless[0]
    if len(read) > 1:
        for path in read:
            reading.warnings.add("pooled_tables", path)


def _rows_of(member: Member, reading: Reading) -> Iterator[Item]:
    limits, warnings = reading.limits, reading.warnings
    with open_table(member, reading.columns, limits, warnings) as table:
        chooser = ColumnChooser(table.name, table.columns, table.sample(), reading.columns)
        text, label, item_id = chooser.text_label_id(warnings)
        if not table.has_header and (len(table.columns) > 1 or member.kind is not Kind.TEXT):
            warnings.add("no_header", table.name)
        reading.choice = reading.choice or ColumnChoice(
            text=chooser.name(text), label=chooser.name(label), id=chooser.name(item_id)
        )
        for number, cells in table.rows:
            place = f"row {number} of {table.name}"
            yield Item(
                place,
                None if item_id is None else cells[item_id],
                "" if label is None else cells[label],
                text_content(cells[text], place, limits, warnings),
            )
