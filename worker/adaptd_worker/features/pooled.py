"""What adaptation may look at: frozen features, source labels and class names."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

# Bounds working copies, and the samples on which anything that compares rows in pairs is done.
ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Features:
    """CPU float32 rows. There is no field for target labels."""

    source: Tensor  # [n, d]
    labels: Tensor  # [n], positions in `classes`; every class occurs
    target: Tensor  # [m, d]
    classes: list[str]
    names: Tensor | None = None  # [P, K, d]: unit text-tower embeddings of `name_prompts`

    @cached_property
    def counts(self) -> Tensor:
        """Source rows in each class."""
        return self.labels.bincount(minlength=len(self.classes))

    @cached_property
    def by_class(self) -> tuple[Tensor, ...]:
        """Each class's source rows."""
        return self.labels.argsort(stable=True).split(self.counts.tolist())

    def first_of_each_class(self, total: int) -> Tensor:
        """Source rows are in hash order, so the first of a class are a random sample of it."""
        each = max(2, total // len(self.classes))
        return torch.cat([rows[:each] for rows in self.by_class]).sort().values


def sample_rows(count: int, limit: int = ROWS_AT_ONCE, seed: int = 0) -> Tensor:
    return torch.randperm(count, generator=torch.Generator().manual_seed(seed))[:limit]
