"""Which column holds the text, the label and the id: by option, else by name, else by values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from adaptd.datasets.columns import (
    FILE_NAME,
    ID_NAMES,
    LABEL_NAMES,
    NO_COLUMN,
    TEXT_NAMES,
    Columns,
    are_numbers,
    is_label_like,
    is_prose,
    name_key,
)
from adaptd.datasets.kinds import Kind, kind_of_name
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Table
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Modality

_SORTED_RUN = 100
_ADDRESS = re.compile(r"[^\s@]+@\S+|https?://\S+|")


class NoTextColumn(InvalidInput):
    pass


class NoLabelColumn(InvalidInput):
    pass


class Chosen(NamedTuple):
    text: int | None
    label: int | None
    id: int | None


@dataclass
class OtherTables:
    """What the tables of one upload say about each other's columns."""

    name_a_label: bool = False
    not_labels: set[str] = field(default_factory=set)

    def learn(self, chooser: "ColumnChooser") -> None:
        self.name_a_label |= chooser.label is not None and not chooser.guessed
        if chooser.table.has_header:
            passed_over = (index for index in chooser.free if chooser.passed_over(index))
            self.not_labels |= {name_key(chooser.table.columns[index]) for index in passed_over}


class ColumnChooser:
    """Hands out each of a table's columns at most once."""

    def __init__(self, table: Table, wanted: Columns, others: OtherTables | None = None) -> None:
        self.table, self.sample = table, table.sample()
        self.free = list(range(len(table.columns)))
        self.label: int | None = None
        self.guessed = False
        self._names, self._wanted, self._others = table.columns, wanted, others or OtherTables()

    def take(self, index: int | None) -> int | None:
        if index in self.free:
            self.free.remove(index)
        return index

    def name(self, index: int | None) -> str | None:
        return None if index is None else self._names[index]

    def choose(self, modality: Modality, warnings: Warnings) -> Chosen:
        wanted = self._wanted
        text = self.given(wanted.text, "text_column")
        if wanted.label:
            self.label_by_name()
        item_id = self.given(wanted.id, "id_column") if wanted.id else self._id_by_name()
        if text is None and modality == "text":
            text = self._text_by_name()
        if not wanted.label:
            self.label_by_name()
        is_unnamed = text is None and modality == "text"
        if is_unnamed:
            text = self._text_by_values()
        if text is not None and not wanted.text:
            self._refuse_file_names(text)
        if self.label is None and not wanted.label:
            self.label_by_values(warnings, must_decide=is_unnamed)
        return Chosen(text, self.label, item_id)

    def label_by_name(self) -> int | None:
        if self._wanted.label:
            try:
                self.label = self.given(self._wanted.label, "label_column")
            except NoLabelColumn:
                if not self._others.name_a_label:
                    raise
        else:
            matches = (self._possible_labels(self._matching(name)) for name in LABEL_NAMES)
            if found := next(filter(None, matches), None):
                self.label = self.only(found, "label_column")
        return self.label

    def label_by_values(self, warnings: Warnings, *, must_decide: bool = False) -> int | None:
        if self._others.name_a_label and self.table.has_header:
            return None
        free = self._possible_labels(self.free)
        likely = [index for index in free if self._may_be_label(index)]
        if len(likely) == 1:
            warnings.add("guessed_label", f"{self._names[likely[0]]!r} in {self.table.name}")
            self.label, self.guessed = self.take(likely[0]), True
        elif likely and must_decide:
            raise self.ambiguous(likely, "label_column")
        # A target may bring any columns, so this is for a source's owner to notice.
        elif unused := [index for index in free if self._may_be_text(index) or index in likely]:
            warnings.add("no_label_column", f"{self._list(unused)} in {self.table.name}")
        return self.label

    def passed_over(self, index: int) -> bool:
        """Whether a free column was turned down as the label, rather than merely blank here."""
        return self.label is not None or self._may_be_label(index)

    def given(self, name: str | None, option: str) -> int | None:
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
            kinds = {"text_column": NoTextColumn, "label_column": NoLabelColumn}
            raise kinds.get(option, InvalidInput)(
                f"{option} is {name!r}, but {self.table.name} has no such column. {self._listing()}"
            )
        if found[0] not in self.free and option == "label_column":
            raise InvalidInput(
                f"label_column is {name!r}, which {self.table.name} already uses for the item."
            )
        return self.only(found, option)

    def only(self, found: list[int], option: str) -> int:
        if len(found) > 1:
            raise self.ambiguous(found, option)
        self.take(found[0])
        return found[0]

    def ambiguous(self, candidates: list[int], option: str, role: str = "") -> InvalidInput:
        or_none = ", or to none" if option == "label_column" else ""
        return InvalidInput(
            f"In {self.table.name}, any of {self._list(candidates)} could be the "
            f"{role or option.removesuffix('_column')}. {self._listing()} "
            f"Set {option} to a column's name or position{or_none}."
        )

    def _matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [index for index in self.free if pattern.fullmatch(name_key(self._names[index]))]

    def _possible_labels(self, indices: list[int]) -> list[int]:
        return [i for i in indices if name_key(self._names[i]) not in self._others.not_labels]

    def _id_by_name(self) -> int | None:
        """`id` is the id. `review_id` is if its values are distinct, as a `user_id`'s are not."""
        plain, qualified = map(self._matching, ID_NAMES)
        distinct = [i for i in qualified if len(set(self.sample[i])) == len(self.sample[i])]
        return self.take(plain[0] if plain else distinct[0] if len(distinct) == 1 else None)

    def _text_by_name(self) -> int | None:
        for pattern in TEXT_NAMES:
            found = self._matching(pattern)
            if pattern is not TEXT_NAMES[0]:  # A `review` may be stars, an `email` an address.
                found = list(filter(self._may_be_text, found))
                # A `title` of one word may be Mr or Dr: it does not outrank a column of prose.
                found = self._prose(found) or (found and found + self._prose(self._varied()))
            if found:
                return self.only(found, "text_column")
        return None

    def _text_by_values(self) -> int:
        if len(self._names) == 1 and self.free:
            return self.free.pop()
        varied = self._varied() or list(filter(self._may_be_text, self.free))
        if not varied:
            raise NoTextColumn(
                f"{self.table.name} has no column of text. {self._listing()} Set text_column."
            )
        return self.only(self._prose(varied) or varied, "text_column")

    def _refuse_file_names(self, index: int) -> None:
        values = [value for value in self.sample[index] if value]
        images = sum(kind_of_name(value) is Kind.IMAGE for value in values)
        key = name_key(self._names[index])
        is_named_so = (FILE_NAME.fullmatch(key) or key.endswith(" path")) and not is_prose(values)
        if is_named_so or (images > len(values) / 2 and not TEXT_NAMES[0].fullmatch(key)):
            raise NoTextColumn(
                f"The column {self._names[index]!r} of {self.table.name} names images or other "
                "files, and they are missing. Upload them with it. If the names are the texts, "
                "set text_column."
            )

    def _may_be_label(self, index: int) -> bool:
        values = self.sample[index]
        # One value throughout is a note, unless the sample is the start of a sorted table.
        return is_label_like(values) and (len(set(values)) > 1 or len(values) >= _SORTED_RUN)

    def _may_be_text(self, index: int) -> bool:
        values = self.sample[index]
        return not are_numbers(values) and not all(map(_ADDRESS.fullmatch, values))

    def _varied(self) -> list[int]:
        return [i for i in self.free if self._may_be_text(i) and not is_label_like(self.sample[i])]

    def _prose(self, indices: list[int]) -> list[int]:
        return [index for index in indices if is_prose(self.sample[index])]

    def _listing(self) -> str:
        return f"Its columns are {self._list(range(len(self._names)))}."

    def _list(self, indices: Sequence[int]) -> str:
        shown = ", ".join(repr(self._names[index][:60]) for index in indices[:50])
        return shown + ("…" if len(indices) > 50 else "")
