"""Files with an item on each line and no separator: fastText, and lists of `path label`."""

import re
from collections.abc import Iterable

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.archives import MAX_PATH_CHARS
from adaptd.datasets.cells import list_cell
from adaptd.datasets.kinds import Kind, kind_of_name
from adaptd.datasets.table import Row, Table, bounded
from adaptd.errors import InvalidInput

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,;]+)(?:\s+,(?=\s))?(?!\S)")
_PATH_AND_LABEL = re.compile(r"\s*(.+?\.\w{3,4}) +(\S.*)")
_NUMBER_AND_TEXT = re.compile(r"([+-]?\d{1,3}) +\S")
_LINES_TO_TELL = 10


def is_fasttext(head: list[str]) -> bool:
    lines = [line for line in head if line.strip()]
    labelled = [bool(_FASTTEXT_LABEL.search(line)) for line in lines]
    return sum(labelled) > len(lines) / 2 and (labelled[0] or "\t" not in lines[0])


def fasttext_table(name: str, lines: Iterable[str], limits: DatasetLimits) -> Table:
    rows = (
        Row(number, [_FASTTEXT_LABEL.sub("", line), list_cell(_FASTTEXT_LABEL.findall(line))])
        for number, line in bounded(enumerate(lines, 1), name, limits)
        if line.strip()
    )
    return Table(name, ["text", "label"], rows)


def split_path_list(table: Table) -> Table:
    """Research code lists its images as `path/to/file.jpg label`, with only a space between."""
    if table.has_header or len(table.columns) > 1:
        return table
    lines = table.sample()[0]
    pairs = list(map(_path_and_label, lines))
    if any(label for _, label in pairs) and Kind.OTHER not in {kind_of_name(p) for p, _ in pairs}:
        rows = (Row(number, _path_and_label(line)) for number, (line,) in table.rows)
        return Table(table.name, ["1", "2"], rows, has_header=False)
    return table


def _path_and_label(line: str) -> list[str]:
    parts = _PATH_AND_LABEL.match(line) if len(line) < MAX_PATH_CHARS else None
    return [parts[1], parts[2].strip()] if parts else [line, ""]


def refuse_numbered_lines(name: str, lines: list[str]) -> None:
    """`1 Loved it` may be a label and a text, or only a text."""
    numbers = [found[1] for line in lines if (found := _NUMBER_AND_TEXT.match(line))]
    if len(numbers) == len(lines) >= _LINES_TO_TELL and 1 < len(set(numbers)) <= len(lines) / 2:
        raise InvalidInput(
            f"Each line of {name} starts with one of a few numbers. If they are labels, put a tab "
            "after them in place of the space. If they are part of the texts, set text_column to 1."
        )
