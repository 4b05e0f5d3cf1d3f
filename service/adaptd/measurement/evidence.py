"""A job's answers beside the labels that a person gave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adaptd.measurement.intervals import from_labels
from adaptd.schemas.measured import Measured, measure


@dataclass(frozen=True)
class Answers:
    """By position in the dataset. Where there is no answer, None and NaN."""

    label: np.ndarray
    unknown: np.ndarray
    confidence: np.ndarray

    @cached_property
    def exists(self) -> np.ndarray:
        return self.label.astype(bool)


@dataclass(frozen=True)
class Evidence:
    classes: Sequence[str]
    given: Mapping[int, str]
    random: Sequence[int]  # the positions among `given` that form a random sample
    shown: Answers  # the job's predictions, which keep the labels that it was taught
    held_out: Answers  # what it says without having learned from the item; only these are scored
    control: np.ndarray
    parent: Answers

    @cached_property
    def sample(self) -> np.ndarray:
        """The positions that measure."""
        random = np.array(self.random, dtype=int)
        return random[self.held_out.exists[random]]

    @cached_property
    def truth(self) -> np.ndarray:
        """None where it is not known."""
        # Only a label that was taught, such as a twin's, makes the two answers differ.
        truth = np.where(self.shown.label == self.held_out.label, None, self.shown.label)  # type: ignore[call-overload]
        truth[list(self.given)] = list(self.given.values())
        return truth

    def has_no_class(self, positions: np.ndarray) -> np.ndarray:
        classes = set(self.classes)
        return np.array([label not in classes for label in self.truth[positions]], dtype=bool)

    def measured(self) -> Measured | None:
        if not len(sample := self.sample):
            return None
        control = self.control[sample].tolist()
        return measure(
            self.truth[sample].tolist(),
            self.held_out.label[sample].tolist(),
            control if all(control) else None,
            self.held_out.unknown[sample].tolist(),
            self.classes,
            from_labels,
        )
