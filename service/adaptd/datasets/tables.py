"""Any table file to rows, and rows to items."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import repeat

from adaptd.datasets.archives import Member
from adaptd.datasets.builder import Item, text_content
from adaptd.datasets.cells import unless_error
from adaptd.datasets.chooser import Chosen, ColumnChooser, NoTextColumn, OtherTables
from adaptd.datasets.delimited import read_delimited
from adaptd.datasets.encoding import open_text
from adaptd.datasets.json_records import read_json
from adaptd.datasets.kinds import Kind
from adaptd.datasets.lines import refuse_numbered_lines
from adaptd.datasets.parquet import read_parquet
from adaptd.datasets.reading import Reading
from adaptd.datasets.table import Table
from adaptd.datasets.workbooks import read_workbook
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Modality
from adaptd.schemas.datasets import ColumnChoice

_STARTS_AS_JSON = re.compile(r'[\s\ufeff]*((\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*"\s*[,\]])')


@contextmanager
def open_table(member: Member, reading: Reading) -> Iterator[Table]:
    name = member.path
    with member.open() as file, ExitStack() as stack:
        if member.kind is Kind.PARQUET:
            if isinstance(file, zipfile.ZipExtFile):  # Each seek back would inflate it anew.
                copy = stack.enter_context(tempfile.TemporaryFile(dir=reading.scratch))
                shutil.copyfileobj(file, copy)
                file = copy
            yield read_parquet(file, name, reading.limits)
        elif member.kind is Kind.WORKBOOK:
            yield read_workbook(file, name, reading)
        else:
            stream = stack.enter_context(open_text(file, name, reading.columns.encoding))
            is_json = member.kind is Kind.JSON or _STARTS_AS_JSON.match(stream.read(1000))
            stream.seek(0)
            if is_json:
                table = read_json(stream, name, reading)
            else:
                plain = member.kind is not Kind.DELIMITED
                table = read_delimited(stream, name, reading, plain=plain)
            table.encoding = stream.encoding
            yield table


def holds_images(member: Member, reading: Reading) -> bool:
    if member.kind is not Kind.PARQUET:
        return False
    with open_table(member, reading.trial()) as table:
        return table.images is not None


def table_items(members: list[Member], modality: Modality, reading: Reading) -> Iterator[Item]:
    """The rows of every table that has items, one table after another."""
    others = _compare(members, modality, reading) if len(members) > 1 else OtherTables()
    textless: list[NoTextColumn] = []
    read = []
    for member in members:
        try:
            yield from _rows_of(member, modality, reading, others)
            read.append(member.path)
        except NoTextColumn as error:
            textless.append(error)
            reading.warnings.add("ignored_files", f"{member.path} (no column of text)")
    if not read:
        raise textless[0]
    if len(read) > 1:
        for path in read:
            reading.warnings.add("pooled_tables", path)


def _compare(members: list[Member], modality: Modality, reading: Reading) -> OtherTables:
    """Look at every table first, so that one without labels takes no other column for them."""
    others, trial = OtherTables(), reading.trial()
    for member in members:
        with suppress(InvalidInput), open_table(member, trial) as table:
            chooser = ColumnChooser(table, trial.columns)
            chooser.choose(modality, trial.warnings)
            others.learn(chooser)
    return others


def _rows_of(
    member: Member, modality: Modality, reading: Reading, others: OtherTables
) -> Iterator[Item]:
    limits, warnings = reading.limits, reading.warnings
    with open_table(member, reading) as table:
        chooser = ColumnChooser(table, reading.columns, others)
        chosen = chooser.choose(modality, warnings)
        if not table.has_header and (len(table.columns) > 1 or member.kind is not Kind.TEXT):
            warnings.add("no_header", table.name)
        if not table.has_header and len(table.columns) == 1 and not reading.columns.text:
            refuse_numbered_lines(table.name, chooser.sample[0])
        images = table.images if modality == "image" else None
        names = {role: chooser.name(index) for role, index in chosen._asdict().items()}
        reading.note_table(table, ColumnChoice(**names, file=images.column if images else None))
        contents = images.contents if images else repeat(b"")
        for (number, cells), content in zip(table.rows, contents, strict=False):
            place = f"row {number} of {table.name}"
            if chosen.text is not None:
                content = text_content(unless_error(cells[chosen.text]), place, limits, warnings)
            yield _item(place, cells, chosen, content)


def _item(place: str, cells: list[str], chosen: Chosen, content: bytes) -> Item:
    item_id = None if chosen.id is None else cells[chosen.id]
    label = "" if chosen.label is None else unless_error(cells[chosen.label])
    return Item(place, item_id, label, content)
