"""Which column holds the text, the label and the id: by option, else by name, else by values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from adaptd.datasets.summary import Warnings
from adaptd.errors import InvalidInput

NO_COLUMN = "none"
_SORTED_RUN = 100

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
    "rating|stars",
]
_ID = ["id", r"uu?id|guid|idx|(?!label|class|category)(\w+ )+id"]
_FILE = [r"(file|image|img|photo) ?(name|path)?|path"]
_TEXT_NAMES, _LABEL_NAMES, _ID_NAMES, _FILE_NAMES = (
    [re.compile(pattern) for pattern in patterns] for patterns in (_TEXT, _LABEL, _ID, _FILE)
)
_NAME = re.compile(r"[#\w .\"'-]{1,40}")
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/+TZ-]*")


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


class NoTextColumn(InvalidInput):
    pass


def name_key(name: str) -> str:
    """`review text` for ` Review_Text` and `reviewText`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name) if name[1:] != name[1:].lower() else name
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold())) or name.strip()


def is_sure_name(cell: str, columns: Columns) -> bool:
    return cell.strip().casefold() in ("text", "label") or _is_given(cell, columns)


def _is_given(cell: str, columns: Columns) -> bool:
    given = [(name_key(name), name) for name in (columns.text, columns.label, columns.id) if name]
    names = [(key, name) for key, name in given if not key.isdecimal() and key != NO_COLUMN]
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
        for patterns in (_TEXT_NAMES, _LABEL_NAMES, _ID_NAMES, _FILE_NAMES)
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


class ColumnChooser:
    """Hands out each of a table's columns at most once."""

    def __init__(
        self, table: str, names: list[str], sample: list[list[str]], wanted: Columns
    ) -> None:
        self._table, self._names, self._sample = table, names, sample
        self._wanted = wanted
        self._free = list(range(len(names)))

    def take(self, index: int | None) -> int | None:
        if index in self._free:
            self._free.remove(index)
        return index

    def name(self, index: int | None) -> str | None:
        return None if index is None else self._names[index]

    def text_label_id(self, warnings: Warnings) -> tuple[int, int | None, int | None]:
        wanted = self._wanted
        text = self._given(wanted.text, "text_column")
        label = self._given(wanted.label, "label_column")
        item_id = self._given(wanted.id, "id_column")
        if not wanted.id:
            item_id = self._id_by_name()
        if text is None:
            text = self._text_by_name()
        if not wanted.label:
            label = self.label_by_name()
        named = text is not None
        if text is None:
            text = self._text_by_values()
        if label is None and not wanted.label:
            label = self.label_by_values(warnings, must_decide=not named)
        return text, label, item_id

    def label_by_name(self) -> int | None:
        if self._wanted.label:
            return self._given(self._wanted.label, "label_column")
        found = next(filter(None, map(self._matching, _LABEL_NAMES)), None)
        return self._only(found, "label_column") if found else None

    def label_by_values(self, warnings: Warnings, *, must_decide: bool = False) -> int | None:
        likely = [index for index in self._free if self._may_be_label(index)]
        if len(likely) == 1:
            warnings.add("guessed_label", f"{self._names[likely[0]]!r} in {self._table}")
            return self.take(likely[0])
        if likely and must_decide:
            raise self._ambiguous(likely, "label_column")
        # A target may bring any columns, so this is for a source's owner to notice.
        if unused := [i for i in self._free if self._may_be_text(i) or self._may_be_label(i)]:
            warnings.add("no_label_column", f"{self._list(unused)} in {self._table}")
        return None

    def _given(self, name: str | None, option: str) -> int | None:
        if not name:
            return None
        key = name_key(name)
        exact = [index for index, each in enumerate(self._names) if each == name.strip()]
        found = exact or [index for index, each in enumerate(self._names) if name_key(each) == key]
        if not found and key.isdecimal() and len(key) < 6 and 0 < int(key) <= len(self._names):
            found = [int(key) - 1]
        if not found and key == NO_COLUMN and option != "text_column":
            return None
        if not found:
            kind = NoTextColumn if option == "text_column" else InvalidInput
            raise kind(
                f"{option} is {name!r}, but {self._table} has no such column. {self._listing()}"
            )
        if found[0] not in self._free and option == "label_column":
            raise InvalidInput(
                f"label_column is {name!r}, which {self._table} already uses for the item."
            )
        return self._only(found, option)

    def _matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [index for index in self._free if pattern.fullmatch(name_key(self._names[index]))]

    def _text_by_name(self) -> int | None:
        for pattern in _TEXT_NAMES:
            found = self._matching(pattern)
            if pattern is not _TEXT_NAMES[0]:  # A `review` may be stars, an `email` an address.
                found = [index for index in found if self._may_be_text(index)]
                found = [index for index in found if self._is_prose(index)] or found
            if found:
                return self._only(found, "text_column")
        return None

    def _only(self, found: list[int], option: str) -> int:
        if len(found) > 1:
            raise self._ambiguous(found, option)
        self.take(found[0])
        return found[0]

    def _id_by_name(self) -> int | None:
        """`id` is the id. `review_id` is if its values are distinct, as a `user_id`'s are not."""
        plain, qualified = map(self._matching, _ID_NAMES)
        distinct = [i for i in qualified if len(set(self._sample[i])) == len(self._sample[i])]
        return self.take(plain[0] if plain else distinct[0] if len(distinct) == 1 else None)

    def _may_be_label(self, index: int) -> bool:
        values = self._sample[index]
        # One value throughout is a note, unless the sample is the start of a sorted table.
        return is_label_like(values) and (len(set(values)) > 1 or len(values) >= _SORTED_RUN)

    def _is_prose(self, index: int) -> bool:
        """Two words a row, or as long as that in a script without spaces."""
        values = [value for value in self._sample[index] if value]
        words = sum(len(value.split()) if value.isascii() else len(value) / 4 for value in values)
        return bool(values) and words >= 2 * len(values)

    def _may_be_text(self, index: int) -> bool:
        return not all(_NUMBER_OR_DATE.fullmatch(value) for value in self._sample[index])

    def _text_by_values(self) -> int:
        if len(self._names) == 1 and self._free:
            return self._free.pop()
        worded = [index for index in self._free if self._may_be_text(index)]
        varied = [index for index in worded if not is_label_like(self._sample[index])] or worded
        prose = [index for index in varied if self._is_prose(index)] or varied
        if not prose:
            raise NoTextColumn(
                f"{self._table} has no column of text. {self._listing()} Set text_column."
            )
        return self._only(prose, "text_column")

    def _ambiguous(self, candidates: list[int], option: str) -> InvalidInput:
        or_none = ", or to none" if option == "label_column" else ""
        return InvalidInput(
            f"In {self._table}, any of {self._list(candidates)} could be the "
            f"{option.removesuffix('_column')}. {self._listing()} "
            f"Set {option} to a column's name or position{or_none}."
        )

    def _listing(self) -> str:
        return f"Its columns are {self._list(range(len(self._names)))}."

    def _list(self, indices: Sequence[int]) -> str:
        shown = ", ".join(repr(self._names[index][:60]) for index in indices[:50])
        return shown + ("…" if len(indices) > 50 else "")
