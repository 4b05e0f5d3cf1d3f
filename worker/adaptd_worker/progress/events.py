"""What a job's process tells its supervisor."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float  # of the whole job


@dataclass(frozen=True)
class LossPoint:
    stage: str
    step: int
    values: dict[str, float]


@dataclass(frozen=True)
class Warned:
    code: str
    message: str


@dataclass(frozen=True)
class Checkpointed:
    """The order's checkpoint file holds a newer state."""


Event = Progress | LossPoint | Warned | Checkpointed
Emit = Callable[[Event], None]
OnFraction = Callable[[float], None]  # takes the share of a step that is done
