"""Items to a stored dataset: unique ids, merged labels, and the limits on the whole."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.cells import labels_in
from adaptd.datasets.reading import Reading
from adaptd.datasets.spellings import label_key, merge_spellings, near_duplicates
from adaptd.datasets.stored import NO_LABEL, DatasetWriter
from adaptd.datasets.summary import Warnings
from adaptd.datasets.text import clean_text, single_line
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Modality

MAX_LABEL_CHARS = 200
MAX_ID_CHARS = 1024


class Item(NamedTuple):
    place: str  # Where its owner will find it: "row 7 of reviews.csv".
    id: str | None  # None where items have no ids, "" where only this one lacks it.
    label: str
    content: bytes  # Empty when there is nothing usable.


class Counts(NamedTuple):
    size: int
    usable: int
    classes: dict[str, int]


def text_content(text: str, place: str, limits: DatasetLimits, warnings: Warnings) -> bytes:
    text = clean_text(text)
    if len(text) > limits.max_text_chars:
        raise limits.exceeded("max_text_chars", f"The text in {place} has {len(text):,} characters")
    if not text:
        warnings.add("missing_text", place)
    return text.encode()


def store_items(
    items: Iterable[Item], modality: Modality, folder: Path, reading: Reading
) -> Counts:
    limits, warnings = reading.limits, reading.warnings
    ids, classes = _Ids(warnings), _Classes(reading)
    places = array("i")
    usable = stored_bytes = 0
    unlabelled = Warnings()  # Worth telling only if other items do have labels.
    with DatasetWriter(folder) as writer:
        for position, item in enumerate(items, 1):
            stored_bytes += len(item.content)
            if position > limits.max_items:
                raise limits.exceeded("max_items", "The upload has too many items")
            if stored_bytes > limits.max_unpacked_bytes:
                raise limits.exceeded("max_unpacked_bytes", "The items take too many bytes")
            writer.append(ids.assign(item, position), item.content)
            places.append(NO_LABEL)
            if not item.content:
                continue
            usable += 1
            label, *others = labels_in(item.label) or [""]
            if others:
                warnings.add("several_labels", item.place)
                continue
            places[-1] = classes.place(label, item.place)
            if places[-1] == NO_LABEL:
                unlabelled.add("missing_label", item.place)
        if not usable:
            code = "unreadable_image" if modality == "image" else "missing_text"
            raise InvalidInput(
                f"The upload holds no usable {modality}. {warnings.cases(code)}".strip()
            )
        names = classes.names(warnings)
        writer.finish(modality, names, places)
    if names:
        warnings.update(unlabelled)
    counts = Counter(places)
    sizes = dict(sorted((name, counts[place]) for place, name in enumerate(names)))
    for slip, name in near_duplicates(sizes):
        warnings.add(
            "similar_classes", f"{slip!r} ({sizes[slip]:,}) is nearly {name!r} ({sizes[name]:,})"
        )
    return Counts(len(places), usable, sizes)


class _Ids:
    def __init__(self, warnings: Warnings) -> None:
        self._warnings = warnings
        # Hashes, so that memory does not grow with the length of ids. Should two collide, the
        # second id merely gets a suffix that it did not need.
        self._taken: set[int] = set()
        self._last_suffix: dict[int, int] = {}

    def assign(self, item: Item, position: int) -> str:
        wanted = clean_text(item.id or "")
        if len(wanted) > MAX_ID_CHARS:
            raise InvalidInput(f"The id of {item.place[:200]} is over {MAX_ID_CHARS} characters.")
        if not wanted:
            wanted = str(position)
            if item.id is not None:
                self._warnings.add("missing_id", item.place)
        unique, key = wanted, hash(wanted)
        while hash(unique) in self._taken:
            self._last_suffix[key] = self._last_suffix.get(key, 1) + 1
            unique = f"{wanted}#{self._last_suffix[key]}"
        if unique != wanted:
            self._warnings.add("duplicate_id", unique)
        self._taken.add(hash(unique))
        return unique


class _Classes:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._limits = reading, reading.limits
        self._places: dict[str, int] = {}
        self._by_spelling: dict[str, int] = {}
        self._spellings: dict[int, Counter[str]] = defaultdict(Counter)

    def place(self, label: str, where: str) -> int:
        place = self._by_spelling.get(label)
        if place is None:
            place = self._by_spelling[label] = self._place_of_new_spelling(label, where)
        if place != NO_LABEL:
            self._spellings[place][label] += 1
        return place

    def _place_of_new_spelling(self, label: str, where: str) -> int:
        if len(label) > MAX_LABEL_CHARS:
            raise InvalidInput(
                f"The label of {where} is over {MAX_LABEL_CHARS} characters. "
                "Set label_column to the column of class names, or to none."
            )
        key = label_key(label)
        if self._reading.columns.exact_labels or key in self._reading.apart:
            key = single_line(label)
        place = self._places.setdefault(key, len(self._places)) if key else NO_LABEL
        if place >= self._limits.max_classes:
            raise self._limits.exceeded(
                "max_classes",
                f"The label {key!r} of {where} is one class too many; "
                "if these are not classes, set label_column to none",
            )
        return place

    def names(self, warnings: Warnings) -> list[str]:
        """Each class's commonest spelling, in order of place."""
        names = []
        for spellings in self._spellings.values():
            names.append(merge_spellings(spellings).popitem()[1])
            if len(spellings) > 1:
                warnings.add("merged_labels", f"{', '.join(map(repr, spellings))} as {names[-1]!r}")
        return names
