"""A model's answers for a dataset, counted as its rows repeat."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from adaptd.datasets.stored import StoredDataset
from adaptd.models.decision import Decided
from adaptd.schemas.reference import Tally
from adaptd.schemas.report import Item
from adaptd_worker.features.items import Items


@dataclass(frozen=True)
class Target:
    dataset: StoredDataset
    items: Items

    @classmethod
    def of(cls, dataset: StoredDataset) -> "Target":
        return cls(dataset, Items.of(dataset))

    @cached_property
    def rows(self) -> list[int | None]:
        """For each position in the dataset, its distinct item; None if it cannot be read."""
        row_of: dict[str | None, int] = {digest: r for r, digest in enumerate(self.items.digests)}
        return [row_of.get(digest) for digest in self.dataset.digests]

    @cached_property
    def repeats(self) -> Tensor:
        return torch.tensor([row for row in self.rows if row is not None]).bincount().float()

    @property
    def repeated(self) -> int:
        """Rows that repeat an earlier one."""
        return int(self.repeats.sum()) - len(self.items)


@dataclass(frozen=True)
class Answers:
    target: Target
    classes: list[str]
    decided: Decided

    @cached_property
    def tally(self) -> Tally:
        return tally(self.decided, self.classes, self.target.repeats)

    @cached_property
    def class_mix(self) -> dict[str, float]:
        counts = self.tally.classes
        total = max(1, sum(counts.values()))
        return {name: counts.get(name, 0) / total for name in self.classes}

    def listed(self, rows: Tensor) -> list[Item]:
        """Each under the id of the first row with its content."""
        decided, places = self.decided, self.target.items.places
        return [
            Item(
                index=places[row][1],
                id=self.target.dataset.ids[places[row][1]],
                label=self.classes[decided.label[row]],
                confidence=float(decided.confidence[row]),
                unknown=bool(decided.unknown[row]),
            )
            for row in rows.tolist()
        ]


def tally(decided: Decided, classes: list[str], weights: Tensor) -> Tally:
    weights = weights.double()
    counts = decided.label.bincount(weights * ~decided.unknown, len(classes)).tolist()
    return Tally(
        count=round(float(weights.sum())),
        classes={name: round(count) for name, count in zip(classes, counts, strict=True) if count},
        unknown=round(float(weights[decided.unknown].sum())),
        atypical=round(float(weights[decided.atypical].sum())),
        confidence=float(weights @ decided.confidence.double()),
        unknown_probability=float(weights @ decided.unknown_probability.double()),
    )
