"""What the report is made from."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Outcome:
    """The finished model of a job that named a method, seen on the rows of `Features`."""

    method: str
    trained_blocks: bool
    target_logits: Tensor  # [m, K]
    source_embedding: Tensor  # [n, e]
    target_embedding: Tensor  # [m, e]


@dataclass(frozen=True)
class TargetItems:
    """For each target row, the id and upload position of the first item with that content."""

    ids: list[str]
    indexes: list[int]
