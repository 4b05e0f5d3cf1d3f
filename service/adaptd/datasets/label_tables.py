"""Labels for files, from a table that names them."""

import re
from bisect import bisect_left
from collections.abc import Callable
from posixpath import basename, dirname, join, splitext

from adaptd.datasets.archives import MAX_PATH_CHARS, Member
from adaptd.datasets.columns import ColumnChooser, Columns
from adaptd.datasets.folders import split_word
from adaptd.datasets.kinds import Kind, kind_of_name
from adaptd.datasets.spellings import label_key
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Row, Table
from adaptd.datasets.tables import Reading, open_table
from adaptd.datasets.text import clean_text
from adaptd.errors import InvalidInput
from adaptd.schemas.datasets import ColumnChoice

_MAX_NAMESAKES = 64


class FileFinder:
    """Finds a file as a table names it: by path or by name, with or without its extension."""

    def __init__(self, files: list[Member]) -> None:
        # Sorted by reversed path, the files that end alike lie side by side.
        self._files = sorted(files, key=lambda file: _reversed_stem(file.path))
        self._keys = [_reversed_stem(file.path) for file in self._files]
        self._one_folder = len({dirname(file.path) for file in files}) == 1

    def find(self, written: str, table: str) -> Member | None:
        if len(written) > MAX_PATH_CHARS:
            return None
        path = clean_text(written).replace("\\", "/").removeprefix("./").lstrip("/")
        files = self._ending_in(path)
        # The table may have been written elsewhere, with more folders in front. Dropping them all
        # is safe only where there are no other folders to mistake the file's for.
        while not files and path.count("/") > (0 if self._one_folder else 1):
            path = path.partition("/")[2]
            files = self._ending_in(path)
        return files[0] if len(files) == 1 else _closest(files, path, table)

    def _ending_in(self, path: str) -> list[Member]:
        # The second form is for a name with a dot in it and no extension.
        for key in (_reversed_stem(path), _reversed_stem(f"{path}.ext")):
            start = bisect_left(self._keys, key)
            end = bisect_left(self._keys, f"{key}\U0010ffff", start)
            if start < end:
                return self._files[start : min(end, start + _MAX_NAMESAKES)]
        return []


def _reversed_stem(path: str) -> str:
    return f"/{splitext(path)[0].casefold()}"[::-1]


def _closest(files: list[Member], path: str, table: str) -> Member | None:
    """Among files of one name: the one beside the table, in its split, or of that extension."""
    beside = _reversed_stem(join(dirname(table), path))
    split = split_word(re.sub("(?i)labels?", "", basename(table)))
    preferences: list[Callable[[Member], bool]] = [
        lambda file: _reversed_stem(file.path) == beside,
        lambda file: split is not None and split_word(dirname(file.path)) == split,
        lambda file: f"/{file.path}".endswith(f"/{path}"),
    ]
    for prefer in preferences:
        files = list(filter(prefer, files)) or files
    return files[0] if len(files) == 1 else None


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
        # Words and numbers match a file's name by chance, so they must match for the most part.
        by_chance = all(kind_of_name(value) is Kind.OTHER for value in sample[best])
        enough = min(len(sample[best]), max(self._file_count, 20)) / 2 if by_chance else 0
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
    if not all(
        len(value) < MAX_PATH_CHARS and line.fullmatch(value) for value in table.sample()[0]
    ):
        return table
    rows = (
        Row(
            number,
            list(parts.groups())
            if (parts := line.fullmatch(text[:MAX_PATH_CHARS]))
            else [text, ""],
        )
        for number, (text,) in table.rows
    )
    return Table(table.name, ["1", "2"], rows, has_header=False)
