"""What an upload turned out to hold, and what its owner should know about it."""

from collections import Counter, defaultdict

from adaptd.datasets.text import single_line
from adaptd.schemas.common import Notice

MESSAGES = {
    "missing_text": "Items with no text are left out of training and get no prediction",
    "unreadable_image": "Unreadable images are left out of training and get no prediction",
    "missing_label": "Items with no label are left out when this dataset is a source",
    "merged_labels": "Labels that differ only in case or spacing were merged (see exact_labels)",
    "similar_classes": "Some classes have nearly the name of another, and may be slips",
    "several_labels": "Items with several labels have none, as each item has one class",
    "stray_quotes": "Quotes that would have joined several rows into one text were read as typed",
    "mixed_encodings": "Files were read in several encodings; set encoding if they share one",
    "unread_table": (
        "Tables gave the files no labels. If they should, save them as CSV with the columns "
        "filename and label"
    ),
    "duplicate_id": "Repeated ids got a suffix such as #2",
    "missing_id": "Rows with no id got their position as one",
    "ignored_files": "Files that are not part of the dataset were ignored",
    "ignored_sheets": "Other sheets of the workbook hold data; set sheet to read one of them",
    "blank_rows": "Blank rows in a one-column table are not items, so later rows moved up",
    "no_header": "No header was found, so the first row was read as data",
    "guessed_label": "A label column was chosen by its values; set label_column if it is wrong",
    "no_label_column": "No column was read as the label; set label_column if one of these is",
    "pooled_tables": "Several tables were joined into one dataset",
    "pooled_splits": "Folders that look like splits were joined into one dataset",
    "nested_folders": "Folders are nested, and one level was taken for the classes",
    "single_folder": "A lone folder is not taken for a class, so the items have no labels",
    "whole_files": "Each file was read as one text; upload a file alone for one text per line",
    "unmatched_rows": "Rows of the label table name no file, or more than one",
    "conflicting_labels": "Files that were given several labels have none",
}
_EXAMPLES = 10
_EXAMPLE_CHARS = 300


class Warnings:
    """One warning for each kind of trouble, with a count and the first few cases."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)

    def add(self, code: str, example: str) -> None:
        self._counts[code] += 1
        if self._counts[code] <= _EXAMPLES:
            self._examples[code].append(single_line(example[:_EXAMPLE_CHARS]))

    def update(self, other: "Warnings") -> None:
        self._counts.update(other._counts)
        for code, examples in other._examples.items():
            self._examples[code] = (self._examples[code] + examples)[:_EXAMPLES]

    def cases(self, code: str) -> str:
        more = self._counts[code] - _EXAMPLES
        return "; ".join(self._examples[code]) + (f"; and {more:,} more" if more > 0 else "")

    def collect(self) -> list[Notice]:
        return [
            Notice(code=code, message=f"{MESSAGES[code]} ({count:,}): {self.cases(code)}")
            for code, count in self._counts.items()
        ]
