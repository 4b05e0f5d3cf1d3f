"""The options of one upload, and what is learnt while it is read."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.columns import Columns
from adaptd.datasets.summary import Warnings
from adaptd.datasets.table import Table
from adaptd.schemas.datasets import ColumnChoice


@dataclass
class Reading:
    columns: Columns
    limits: DatasetLimits
    scratch: Path
    warnings: Warnings = field(default_factory=Warnings)
    choice: ColumnChoice | None = None
    table: Table | None = None  # The one that `choice` is about.
    apart: set[str] = field(default_factory=set)  # Label keys whose spellings are a class each.
    _encodings: Counter[str] = field(default_factory=Counter)
    _first_in: dict[str, str] = field(default_factory=dict)

    def trial(self, columns: Columns | None = None) -> "Reading":
        """For a look at a file that may turn out not to be part of the dataset."""
        return Reading(columns or self.columns, self.limits, self.scratch)

    def note_table(self, table: Table, choice: ColumnChoice) -> None:
        if self.table is None:
            self.table, self.choice = table.described(), choice
        if table.encoding:
            self.note_encoding(table.encoding, table.name)
        self.apart |= table.apart

    def note_encoding(self, encoding: str, name: str) -> None:
        self._encodings[encoding] += 1
        self._first_in.setdefault(encoding, name)

    def settle_encoding(self) -> str | None:
        """The commonest one. Warns of several, unless all are forms of Unicode, which are sure."""
        used = [name for name, _ in self._encodings.most_common()]
        used = [name for name in used if name != "ascii"] or used
        if len(used) > 1 and not all(name.startswith("utf") for name in used):
            for name in used:
                self.warnings.add("mixed_encodings", f"{name} in {self._first_in[name]}")
        return used[0] if used else None
