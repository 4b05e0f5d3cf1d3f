"""Spellings of one class, which differ only in case or spacing, and names that are nearly one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from adaptd.datasets.text import single_line

_TINY_SHARE = 0.2  # Of the class whose name it nearly has.
_TYPO_LENGTHS = range(4, 41)  # Shorter names are one letter apart by design: cat, car.


def label_key(label: str) -> str:
    """Equal for the spellings of one class."""
    return single_line(unicodedata.normalize("NFKC", single_line(label)).casefold())


def merge_spellings(counts: Mapping[str, int], apart: Collection[str] = ()) -> dict[str, str]:
    """Each spelling's class, named by its commonest spelling. Row order breaks no tie.

    Spellings whose key is in `apart` remain a class each.
    """
    trimmed: Counter[str] = Counter()
    for spelling, count in counts.items():
        trimmed[single_line(spelling)] += count
    name_of = {label_key(name): name for name in sorted(trimmed, key=lambda n: (trimmed[n], n))}
    return {
        spelling: single_line(spelling) if (key := label_key(spelling)) in apart else name_of[key]
        for spelling in counts
    }


def keys_kept_apart(groups: Iterable[Iterable[str]]) -> set[str]:
    """The keys that some group, such as a dataset's classes, spells in more than one way."""
    return {
        key
        for names in groups
        for key, times in Counter(map(label_key, set(map(single_line, names)))).items()
        if times > 1
    }


def pool_classes(datasets: Collection[Mapping[str, int]]) -> dict[str, str]:
    """The pooled class of each dataset's classes. What one dataset keeps apart stays apart."""
    total: Counter[str] = Counter()
    for counts in datasets:
        total.update(counts)
    return merge_spellings(total, keys_kept_apart(datasets))


class ClassFinder:
    """The class that a label means: the one of that spelling, else the only one with its key."""

    def __init__(self, classes: Iterable[str]) -> None:
        self._classes = set(classes)
        self._by_key: dict[str, str | None] = {}
        for name in self._classes:
            key = label_key(name)
            self._by_key[key] = None if key in self._by_key else name

    def find(self, label: str) -> str | None:
        label = single_line(label)
        return label if label in self._classes else self._by_key.get(label_key(label))


def near_duplicates(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """Pairs of a class that looks like a slip and the larger class whose name it nearly has.

    Names that differ only in what joins their words are a pair at any size. A tiny class also
    pairs with a name that differs in case, in punctuation or by a typo.
    """
    by_words: dict[str, str] = {}
    by_form: dict[str, str] = {}
    pairs = []
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        key = label_key(name)
        twin = by_words.setdefault(re.sub(r"(?<=[^\W\d])[ _-]+(?=\w)", "", key), name)
        alike = [by_form.setdefault(form, name) for form in _typo_forms(key)]
        largest = max(alike, key=counts.__getitem__, default=name)
        if label_key(twin) != key:
            pairs.append((name, twin))
        elif largest != name and counts[name] <= _TINY_SHARE * counts[largest]:
            pairs.append((name, largest))
    return pairs


def _typo_forms(key: str) -> list[str]:
    """Names one typo apart share one of these: the name, or the name less one letter."""
    bare = re.sub(r"[\W_]", "", key)
    if not re.search(r"[^\W\d]", bare):  # -1 is not nearly 1, nor 1.5 nearly 15.
        return []
    places = range(len(bare)) if len(bare) in _TYPO_LENGTHS else ()
    return [bare, *(bare[:at] + bare[at + 1 :] for at in places if not bare[at].isdigit())]
