"""Which file a table's cell names, and which of its columns names files."""

import re
from bisect import bisect_left
from collections.abc import Callable
from posixpath import basename, dirname, join, splitext

from adaptd.datasets.archives import MAX_PATH_CHARS, Member
from adaptd.datasets.chooser import ColumnChooser
from adaptd.datasets.columns import FILE_NAME, name_key
from adaptd.datasets.folders import SPLITS
from adaptd.datasets.kinds import Kind, kind_of_name
from adaptd.datasets.label_studio import original_names
from adaptd.datasets.text import clean_text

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
        written = clean_text(written).replace("\\", "/")
        found = (self._find(path, table) for path in original_names(written) or [written])
        return next(filter(None, found), None)

    def column(self, chooser: ColumnChooser, wanted: str | None) -> int | None:
        """Of the columns that name files, the one that says so by its values and its name."""
        table = chooser.table
        found, sureness = {}, {}
        for index, values in enumerate(chooser.sample):
            files = {value: self.find(value, table.name) for value in set(values)}
            suffixed = any(kind_of_name(value) is not Kind.OTHER for value in values)
            name = table.columns[index]
            # Words and numbers match a file's name by chance, so they must match for the most part.
            enough = 0 if suffixed else min(len(values), max(len(self._files), 20)) / 2
            is_index = name_key(name) in (str(index + 1), "unnamed 0", "index")
            sureness[index] = suffixed, bool(FILE_NAME.fullmatch(name_key(name))), not is_index
            if len(set(files.values()) - {None}) > enough:
                found[index] = [files[value] for value in values]
        for index in found:
            if wanted and name_key(wanted) in (name_key(table.columns[index]), str(index + 1)):
                return chooser.take(index)
        # Where a column plainly holds file names, row numbers never stand in for it.
        plain = [index for index in sureness if sureness[index][:2] == (True, True)]
        candidates = [index for index in plain or found if index in found]
        if not candidates:
            return None
        surest = max(sureness[index] for index in candidates)
        best = [index for index in candidates if sureness[index] == surest]
        for named in zip(*(found[index] for index in best), strict=True):
            if len(set(named) - {None}) > 1:
                raise chooser.ambiguous(best, "id_column", "file's name")
        return chooser.take(min(best, key=lambda index: found[index].count(None)))

    def _find(self, path: str, table: str) -> Member | None:
        path = path.removeprefix("./").lstrip("/")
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


def _split_in(name: str) -> str | None:
    """`train` for train, Train2017 or seg_train."""
    return next((word for word in re.findall("[a-z]+", name.lower()) if word in SPLITS), None)


def _closest(files: list[Member], path: str, table: str) -> Member | None:
    """Among files of one name: the one beside the table, in its split, or of that extension."""
    beside = _reversed_stem(join(dirname(table), path))
    split = _split_in(re.sub("(?i)labels?", "", basename(table)))
    preferences: list[Callable[[Member], bool]] = [
        lambda file: _reversed_stem(file.path) == beside,
        lambda file: split is not None and _split_in(dirname(file.path)) == split,
        lambda file: f"/{file.path}".endswith(f"/{path}"),
    ]
    for prefer in preferences:
        files = list(filter(prefer, files)) or files
    return files[0] if len(files) == 1 else None
