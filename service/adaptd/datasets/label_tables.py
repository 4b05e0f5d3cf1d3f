"""Labels for files: from the tables that name them, and from their folders."""

import re
from contextlib import suppress
from dataclasses import replace
from posixpath import basename

from adaptd.datasets.archives import Member
from adaptd.datasets.cells import list_cell, unless_error
from adaptd.datasets.chooser import ColumnChooser, NoLabelColumn, OtherTables
from adaptd.datasets.columns import FOLDERS, NO_COLUMN, count_roles, name_key
from adaptd.datasets.finder import FileFinder
from adaptd.datasets.folders import folder_labels, folder_of, means_unlabelled
from adaptd.datasets.kinds import Kind
from adaptd.datasets.reading import Reading
from adaptd.datasets.spellings import label_key
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Table
from adaptd.datasets.tables import open_table
from adaptd.errors import InvalidInput
from adaptd.schemas.datasets import ColumnChoice

_MAX_TABLES = 50
_TEMPLATE_ROWS = 5  # Fewer rows share one label by chance.
_SUBMISSION = re.compile("submission|submit", re.IGNORECASE)
_ROBOFLOW_TABLE = "_classes.csv"


class FileLabels:
    """The label of each file. `tables` are those of the candidates that name the files."""

    def __init__(self, files: list[Member], candidates: list[Member], reading: Reading) -> None:
        if len(files) > reading.limits.max_items:
            raise reading.limits.exceeded("max_items", f"The upload has {len(files):,} items")
        self._notes = Warnings()
        self._without_labels: list[tuple[Table, ColumnChoice]] = []
        self._reading, self._wanted = reading, replace(reading.columns, text=None)
        self._others = OtherTables()
        self._finder = FileFinder(files if candidates else [])
        self._listed: dict[Member, str] = {}
        self._classes_in: dict[str, set[str]] = {}
        self._constant: list[str] = []
        self._unread: list[str] = []
        about_folders = Warnings()
        self._by_folder, self._apart = folder_labels((file.path for file in files), about_folders)

        largest = sorted(candidates, key=lambda table: -table.size)[:_MAX_TABLES]
        self.tables = [
            table
            for table in largest
            if not _SUBMISSION.search(basename(table.path)) and self._names_files(table)
        ]
        for table in self.tables:
            with open_table(table, trial := reading.trial(self._wanted)) as opened:
                self._take_labels(opened)
            self._notes.update(trial.warnings)
        # Beside a table, folders are classes only if they bear the names of some of its labels.
        in_folders = {label_key(name) for name in self._by_folder.values() if name}
        if reading.columns.wants_no_label or (
            self._listed and in_folders.isdisjoint(set().union(*self._classes_in.values()))
        ):
            self._by_folder = {}
        else:
            self._notes.update(about_folders)
        self._refuse_templates(files)
        if not (self._listed or any(self._by_folder.values()) or reading.columns.wants_no_label):
            for name in self._unread:
                self._notes.add("unread_table", name)

    def report(self) -> None:
        """Tell what was learnt, now that these files have turned out to be the items."""
        self._reading.warnings.update(self._notes)
        if self._by_folder:
            self._reading.apart |= self._apart
        for table, choice in self._without_labels:
            self._reading.note_table(table, choice)

    def of(self, file: Member) -> str:
        if file in self._listed:
            return self._listed[file]
        return self._by_folder.get(folder_of(file.path), "")

    def _names_files(self, member: Member) -> bool:
        is_readable = False
        try:
            with open_table(member, self._reading.trial(self._wanted)) as table:
                # A fault further down a table with such a header is its owner's to mend.
                is_readable = table.has_header and count_roles(table.columns, self._wanted) > 1
                chooser = ColumnChooser(table, self._wanted)
                is_readable = True
                if self._finder.column(chooser, self._wanted.id) is not None:
                    with suppress(NoLabelColumn):  # As test.csv has none beside train.csv.
                        self._label_columns(chooser, Warnings())
                    self._others.learn(chooser)
                    return True
        except InvalidInput as error:
            if is_readable or (self._wanted.sheet and member.kind is Kind.WORKBOOK):
                raise
            if member.kind not in (Kind.TEXT, Kind.JSON):  # These are often notes or settings.
                self._notes.add("unread_table", error.detail)
                return False
        if member.kind is not Kind.TEXT:
            self._unread.append(member.path)
        return False

    def _take_labels(self, table: Table) -> None:
        reading, chooser = self._reading, ColumnChooser(table, self._wanted, self._others)
        file_column = self._finder.column(chooser, self._wanted.id)
        assert file_column is not None
        choice, notes = ColumnChoice(file=chooser.name(file_column)), Warnings()
        columns = self._label_columns(chooser, notes)
        if columns or not any(self._by_folder.values()):
            self._notes.update(notes)
        if not columns:
            self._without_labels.append((table.described(), choice))
            return
        choice.label = ", ".join(table.columns[index] for index in columns)
        reading.note_table(table, choice)
        classes, rows = self._classes_in.setdefault(table.name, set()), 0
        for rows, (number, cells) in enumerate(table.rows, 1):
            if rows > reading.limits.max_items:
                raise reading.limits.exceeded("max_items", f"{table.name} has too many rows")
            file = self._finder.find(cells[file_column], table.name)
            label = _label(table, cells, columns)
            if file is None:
                reading.warnings.add("unmatched_rows", f"row {number} of {table.name}")
            elif key := label_key(label):
                classes.add(key)
                if chooser.guessed and table.has_header:
                    self._refuse_if_folder_differs(file, key, choice.label, table.name)
                known = self._listed.setdefault(file, label)
                if known and label_key(known) != key:
                    self._listed[file] = ""
                    reading.warnings.add("conflicting_labels", file.path)
        if len(classes) == len(columns) == 1 and rows >= _TEMPLATE_ROWS:
            self._constant.append(table.name)

    def _label_columns(self, chooser: ColumnChooser, notes: Warnings) -> list[int]:
        """One column of labels, or a column of 0 and 1 for each class, or none."""
        table, wanted = chooser.table, self._wanted.label
        if name_key(wanted or "") in {FOLDERS, NO_COLUMN} - set(map(name_key, table.columns)):
            return []
        flags = [i for i in chooser.free if table.has_header and _are_flags(chooser.sample[i])]
        if len(flags) > 1 and not wanted and basename(table.name).lower() == _ROBOFLOW_TABLE:
            return flags
        if (named := chooser.label_by_name()) is not None or wanted:
            return [] if named is None else [named]
        rows = zip(*(chooser.sample[index] for index in flags), strict=True)
        if len(flags) > 1 and all(list(map(_number, row)).count(1) == 1 for row in rows):
            return flags
        if not table.has_header and len(chooser.free) == 1:
            return chooser.free if any(chooser.sample[chooser.free[0]]) else []
        guessed = chooser.label_by_values(notes)
        return [] if guessed is None else [guessed]

    def _refuse_if_folder_differs(self, file: Member, key: str, column: str, table: str) -> None:
        folder = self._by_folder[folder_of(file.path)]
        if folder and label_key(folder) != key:
            raise InvalidInput(
                f"The labels could be the folders, such as {folder!r}, or the column {column!r} of "
                f"{table}. Set label_column to {FOLDERS}, to that column, or to {NO_COLUMN}."
            )

    def _refuse_templates(self, files: list[Member]) -> None:
        if not self._constant:
            return
        unlisted = {self.of(file) for file in files if file not in self._listed} - {""}
        if any(len(classes) > 1 for classes in (unlisted, *self._classes_in.values())):
            raise InvalidInput(
                f"{self._constant[0]} gives all its files one label, as a template for answers "
                "does. Leave it out, or if the labels are real, join it to the other labels in one "
                f"table. To read no labels, set label_column to {NO_COLUMN}."
            )


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell)
    return None


def _are_flags(values: list[str]) -> bool:
    return sum(_number(value) in (0, 1) for value in values) > len(values) / 2


def _label(table: Table, cells: list[str], columns: list[int]) -> str:
    if len(columns) == 1:
        return unless_error(cells[columns[0]])
    names = [table.columns[index] for index in columns if _number(cells[index]) == 1]
    return list_cell([name for name in names if not means_unlabelled(name)])
