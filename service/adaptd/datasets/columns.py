"""The options of an upload, and what the names and values of a column say about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

NO_COLUMN = "none"
FOLDERS = "folders"

# For each role, patterns for a column's name from the surest to the least sure.
_TEXT = [
    "texts?",
    r"(?!label|class|category)(\w+ )+text|text( \w+)+(?<!id)(?<!length)(?<!len)",
    r"(\w+ )?(review|sentence|content|body|message|comment|tweet|document|description|utterance"
    r"|question|query|post|article|abstract|title|headline|summary|feedback|input|prompt|sms"
    r"|email|phrase|narrative|texte|texto|testo|tekst)s?|текст|文本|内容|评论|テキスト|本文",
]
_LABEL = [
    "labels?",
    r"(\w+ )+label|label( \w+)+|class( name| id| index)?",
    r"(\w+ )?(class|category|sentiment|topic|intent|polarity|emotion)|categories|target|y|tag"
    r"|klasse|classe|clase|kategorie|catégorie|categoría|etiqueta|метка|класс|标签|类别|ラベル",
    "choice",
    "rating|stars",
]
_ID = ["id", r"uu?id|guid|idx|(?!label|class|category)(\w+ )+id"]
TEXT_NAMES, LABEL_NAMES, ID_NAMES = (
    [re.compile(pattern) for pattern in patterns] for patterns in (_TEXT, _LABEL, _ID)
)
FILE_NAME = re.compile(r"(data )?(file|image|img|photo) ?(name|path)?|path")
_NAME = re.compile(r"[#\w .\"'-]{1,40}")
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+TZ-]*([AP]M( \S+)?)?")


@dataclass(frozen=True)
class Columns:
    """The options of an upload.

    A column or a sheet is a name or a position from 1. `none` turns off a label or an id.
    """

    text: str | None = None
    label: str | None = None
    id: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    exact_labels: bool = False  # Spellings that differ in case are a class each.

    @property
    def wants_no_label(self) -> bool:
        return name_key(self.label or "") == NO_COLUMN


def name_key(name: str) -> str:
    """`review text` for ` Review_Text` and `reviewText`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name) if name[1:] != name[1:].lower() else name
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold())) or name.strip()


def is_sure_name(cell: str, columns: Columns) -> bool:
    return cell.strip().casefold() in ("text", "label") or _is_given(cell, columns)


def _is_given(cell: str, columns: Columns) -> bool:
    given = [(name_key(name), name) for name in (columns.text, columns.label, columns.id) if name]
    names = [
        (key, name)
        for key, name in given
        if not key.isdecimal() and key not in (NO_COLUMN, FOLDERS)
    ]
    # Unsplit, the header `review,text` must not pass for the name `review text`.
    return len(cell) < 500 and any(
        name_key(cell) == key and not set(cell) & set(",;|\t") - set(name) for key, name in names
    )


def count_roles(cells: Sequence[str], columns: Columns) -> int:
    """How many kinds of column these cells would name, were they a header."""
    given = {cell for cell in cells if _is_given(cell, columns)}
    # A name is a word or two. `text,label` is not one name, and neither is `Nice review!`.
    keys = {name_key(cell) for cell in set(cells) - given if _NAME.fullmatch(cell.strip())}
    keys = {key for key in keys if len(key.split()) <= 2}
    return len(given) + sum(
        any(pattern.fullmatch(key) for pattern in patterns for key in keys)
        for patterns in (TEXT_NAMES, LABEL_NAMES, ID_NAMES, [FILE_NAME])
    )


def is_label_like(values: Sequence[str]) -> bool:
    """Short values that repeat, as far as there are rows enough to tell."""
    values = [value for value in values if value]
    if not values or any(
        len(value) > 60 or re.search(r"\d[/:.-]\d+[/:.-]\d", value) for value in values
    ):
        return False
    if len(set(values)) <= 0.9 * len(values):
        return True
    return len(values) < 10 and not any(re.search(r"[\d\s]", value) for value in values)


def is_prose(values: Sequence[str]) -> bool:
    """Two words a row, or as long as that in a script without spaces."""
    values = [value for value in values if value]
    words = sum(len(value.split()) if value.isascii() else len(value) / 4 for value in values)
    return bool(values) and words >= 2 * len(values)


def are_numbers(values: Sequence[str]) -> bool:
    """Dates and times count too."""
    return all(map(_NUMBER_OR_DATE.fullmatch, values))
