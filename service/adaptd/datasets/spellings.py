"""Spellings of one class, which differ only in case or spacing."""

import unicodedata
from collections import Counter

from adaptd.datasets.text import single_line


def label_key(label: str) -> str:
    """Equal for the spellings of one class."""
    return single_line(unicodedata.normalize("NFKC", single_line(label)).casefold())


def merge_spellings(counts: Counter[str]) -> dict[str, str]:
    """Each spelling's class, named by its commonest spelling. Row order breaks no tie."""
    trimmed: Counter[str] = Counter()
    for spelling, count in counts.items():
        trimmed[single_line(spelling)] += count
    name_of = {label_key(name): name for name in sorted(trimmed, key=lambda n: (trimmed[n], n))}
    return {spelling: name_of[label_key(spelling)] for spelling in counts}
