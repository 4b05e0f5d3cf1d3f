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

from adaptd.datasets.stored import StoredDataset, label_key, read_labels
from adaptd.errors import InvalidInput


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
    left_out: int  # items that lack a label or content

    @classmethod
    def pool(cls, folders: Sequence[Path]) -> "Source":
        places: dict[tuple[str, str], tuple[StoredDataset, int]] = {}
        spellings: Counter[str] = Counter()
        key_of: dict[str, str] = {}
        total = 0
        for folder in folders:
            dataset = StoredDataset(folder)
            total += len(dataset)
            for index, label in enumerate(read_labels(folder)):
                digest = dataset.digests[index]
                if digest is not None and label is not None:
                    key = key_of.get(label) or key_of.setdefault(label, label_key(label))
                    spellings[label] += 1
                    places.setdefault((digest, key), (dataset, index))
        name_of: dict[str, str] = {}
        for label, _ in spellings.most_common():
            name_of.setdefault(key_of[label], label)
        if len(name_of) < 2:
            raise InvalidInput("The source needs readable, labelled items of at least two classes.")
        position = {key: index for index, key in enumerate(sorted(name_of))}
        order = sorted(places)
        return cls(
            Items([digest for digest, _ in order], [places[entry] for entry in order]),
            torch.tensor([position[key] for _, key in order]),
            [name_of[key] for key in position],
            duplicates=spellings.total() - len(order),
            left_out=total - spellings.total(),
        )
