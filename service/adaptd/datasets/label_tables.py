"""Labels for files, from a table that names them."""

import re
from collections import defaultdict
from posixpath import dirname, splitext

from adaptd.datasets.archives import Member
from adaptd.datasets.columns import ColumnChooser, Columns
from adaptd.datasets.stored import label_key
from adaptd.datasets.summary import ColumnChoice, Warnings
from adaptd.datasets.table import Row, Table
from adaptd.datasets.tables import Reading, open_table
from adaptd.datasets.text import clean_text
from adaptd.errors import InvalidInput


class FileFinder:
    """Finds a file as a table names it: by path or by name, with or without its extension."""

    def __init__(self, files: list[Member]) -> None:
        self._by_ending: dict[str, list[Member]] = defaultdict(list)
        for file in files:
            for ending in _endings(splitext(file.path.casefold())[0]):
                self._by_ending[ending].append(file)

    def find(self, written: str, table: str) -> Member | None:
        wanted = clean_text(written[:2000]).replace("\\", "/").casefold().removeprefix("./")
        for name in (splitext(wanted)[0], wanted):
            for ending in _endings(name):
                if files := self._by_ending.get(ending):
                    return files[0] if len(files) == 1 else _closest(files, wanted, table)
        return None


def _endings(path: str) -> list[str]:
    """The path's last three, two and one parts."""
    parts = path.split("/")
    return ["/".join(parts[-length:]) for length in range(min(3, len(parts)), 0, -1)]


def _closest(files: list[Member], wanted: str, table: str) -> Member | None:
    """Among files of one name, the one beside the table or in the folder named after it."""
    table = table.casefold()
    for start in (dirname(table), splitext(table)[0], ""):
        path = f"{start}/{wanted}".lstrip("/")
        for exact in (True, False):
            found = [
                file
                for file in files[:100]
                if path == (file.path if exact else splitext(file.path)[0]).casefold()
            ]
            if len(found) == 1:
                return found[0]
    return None


class TableLabels:
    """What the tables of an upload say about its files."""

    def __init__(self, files: list[Member], reading: Reading) -> None:
        self._finder, self._reading = FileFinder(files), reading
        self._file_count = len(files)
        self.labels: dict[Member, str] = {}

    def read(self, member: Member, *, may_guess: bool) -> bool:
        """Take labels from a table, and say whether it names the files at all."""
        reading = self._reading
        options = Columns(label=reading.columns.label, id=reading.columns.id)
        opened = False
        try:
            with open_table(member, options, reading.limits, Warnings()) as table:
                table = _split_list(table)
                sample = table.sample()
                opened = True
                file_column = self._file_column(table, sample)
                if file_column is not None:
                    self._take_labels(table, sample, file_column, may_guess)
                return file_column is not None
        except InvalidInput:
            if opened:
                raise
            return False

    def _file_column(self, table: Table, sample: list[list[str]]) -> int | None:
        def files_named(values: list[str]) -> int:
            return len({self._finder.find(value, table.name) for value in set(values)} - {None})

        counts = [files_named(values) for values in sample]
        best = max(range(len(counts)), key=counts.__getitem__, default=None)
        if best is None or not counts[best]:
            return None
        # Bare numbers match by chance, so they must match for the most part.
        by_chance = all(value.isdigit() for value in sample[best])
        enough = min(len(sample[best]), self._file_count) / 2 if by_chance else 0
        return best if counts[best] > enough else None

    def _take_labels(
        self, table: Table, sample: list[list[str]], file_column: int, may_guess: bool
    ) -> None:
        reading = self._reading
        chooser = ColumnChooser(table.name, table.columns, sample, reading.columns)
        chooser.take(file_column)
        label_column = chooser.label_by_name()
        if label_column is None and may_guess and not reading.columns.label:
            label_column = chooser.label_by_values(reading.warnings)
        if label_column is None:
            return
        reading.choice = reading.choice or ColumnChoice(
            file=chooser.name(file_column), label=chooser.name(label_column)
        )
        for count, (number, cells) in enumerate(table.rows, 1):
            if count > reading.limits.max_items:
                raise reading.limits.exceeded("max_items", f"{table.name} has too many rows")
            file, label = self._finder.find(cells[file_column], table.name), cells[label_column]
            if file is None:
                reading.warnings.add("unmatched_rows", f"row {number} of {table.name}")
            elif label.strip():
                known = self.labels.setdefault(file, label)
                if known and label_key(known) != label_key(label):
                    self.labels[file] = ""
                    reading.warnings.add("conflicting_labels", file.path)


def _split_list(table: Table) -> Table:
    """Research code lists its images as `path/to/file.jpg label`, with only a space between."""
    line = re.compile(r"\s*(.+?\.\w{3,4}) +(\S.*?)\s*")
    if table.has_header or len(table.columns) > 1:
        return table
    if not all(len(value) < 2000 and line.fullmatch(value) for value in table.sample()[0]):
        return table
    rows = (
        Row(number, list(parts.groups()) if (parts := line.fullmatch(text[:2000])) else [text, ""])
        for number, (text,) in table.rows
    )
    return Table(table.name, ["1", "2"], rows, has_header=False)
