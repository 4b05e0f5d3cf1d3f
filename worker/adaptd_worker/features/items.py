"""Datasets as training sees them: distinct items, in the order of their content hashes.

Neither ids, paths nor upload order survive this step, since any of them can give labels away.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from adaptd.datasets.spellings import label_key, pool_classes
from adaptd.datasets.stored import StoredDataset, read_labels
from adaptd.errors import InvalidInput
from adaptd.schemas.measured import NO_CLASS


@dataclass(frozen=True)
class Items:
    """Content without labels. This is all that training learns about a target."""

    digests: list[str]
    places: list[tuple[StoredDataset, int]]

    @classmethod
    def of(cls, dataset: StoredDataset) -> "Items":
        first: dict[str, int] = {}
        for index, digest in enumerate(dataset.digests):
            if digest is not None:
                first.setdefault(digest, index)
        if not first:
            raise InvalidInput("The dataset to predict has no readable item.")
        digests = sorted(first)
        return cls(digests, [(dataset, first[digest]) for digest in digests])

    def __len__(self) -> int:
        return len(self.digests)

    def take(self, rows: Sequence[int]) -> "Items":
        return Items([self.digests[row] for row in rows], [self.places[row] for row in rows])

    def contents(self, rows: Sequence[int]) -> list[bytes]:
        return [dataset.content(index) for dataset, index in map(self.places.__getitem__, rows)]

    def size(self, row: int) -> int:
        dataset, index = self.places[row]
        return dataset.size(index)

    @property
    def sha256(self) -> str:
        return hashlib.sha256("".join(self.digests).encode()).hexdigest()


@dataclass(frozen=True)
class Source:
    items: Items
    labels: Tensor  # positions in `classes`
    classes: list[str]
    duplicates: int
    left_out: int  # items that lack a class or content

    @classmethod
    def pool(cls, folders: Sequence[Path]) -> "Source":
        labelled, counts, total = [], [], 0
        for folder in folders:
            dataset, labels = StoredDataset(folder), read_labels(folder)
            total += len(dataset)
            usable = [
                (digest, label, (dataset, index))
                for index, (digest, label) in enumerate(zip(dataset.digests, labels, strict=True))
                if digest is not None and label is not None and label != NO_CLASS
            ]
            labelled += usable
            counts.append(Counter(label for _, label, _ in usable))
        class_of = pool_classes(counts)
        classes = sorted(set(class_of.values()), key=lambda name: (label_key(name), name))
        if len(classes) < 2:
            raise InvalidInput("The source needs readable, labelled items of at least two classes.")
        position = {name: index for index, name in enumerate(classes)}
        places: dict[tuple[str, int], tuple[StoredDataset, int]] = {}
        for digest, label, place in labelled:
            places.setdefault((digest, position[class_of[label]]), place)
        order = sorted(places)
        return cls(
            Items([digest for digest, _ in order], [places[entry] for entry in order]),
            torch.tensor([label for _, label in order]),
            classes,
            duplicates=len(labelled) - len(order),
            left_out=total - len(labelled),
        )
