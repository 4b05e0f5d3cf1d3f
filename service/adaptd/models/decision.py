"""From pooled features to an answer: for a job, `/predict`, `Classifier` and ONNX alike."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from adaptd.models.head import Head
from adaptd.models.manifest import DecisionShape
from adaptd.models.novelty import Novelty

_NEVER = -30.0  # log odds


class Decided(NamedTuple):
    """A row for each item."""

    probabilities: Tensor  # [items, classes], supposing that the item is of one of them
    label: Tensor  # a position among the classes
    confidence: Tensor  # that the label is right
    unknown_probability: Tensor
    atypical: Tensor  # unlike the items that the model was adapted to

    @property
    def unknown(self) -> Tensor:
        return self.unknown_probability > 0.5

    def take(self, rows: Tensor | slice) -> "Decided":
        return Decided(*(column[rows] for column in self))


class Correction(nn.Module):
    """What a model learned from target labels: a term for each class, and one for no class."""

    center: Tensor
    scales: Tensor  # of the class logits and of the log odds of no class that it corrects

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(width))
        self.register_buffer("scales", torch.ones(2))
        self.linear = nn.Linear(width, classes + 1)

    def forward(self, pooled: Tensor, logits: Tensor, unknown: Tensor) -> tuple[Tensor, Tensor]:
        terms = self.linear(F.normalize(pooled - self.center, dim=1))
        return add_terms(terms, self.scales, logits, unknown)


def add_terms(
    terms: Tensor, scales: Tensor, logits: Tensor, unknown: Tensor
) -> tuple[Tensor, Tensor]:
    """`terms` may have classes that `logits` lacks. They come last, before the term of no class."""
    new_classes = terms.shape[1] - 1 - logits.shape[1]
    logits = F.pad(logits - logits.mean(1, keepdim=True), (0, new_classes))
    return scales[0] * logits + terms[:, :-1], scales[1] * unknown + terms[:, -1]


class Decision(nn.Module):
    """A model of bundle format 1 has a head alone, so none of its items is unknown."""

    def __init__(
        self,
        head: Head,
        novelty: Novelty | None = None,
        correction: Correction | None = None,
        trust: float = 1.0,
    ) -> None:
        """`trust` is the share of the head's confidence above chance that is believed."""
        super().__init__()
        self.head, self.novelty, self.correction, self.trust = head, novelty, correction, trust

    @classmethod
    def of_shape(cls, head: Head, shape: DecisionShape, classes: int) -> "Decision":
        correction = Correction(head.shape.width, classes) if shape.is_taught else None
        return cls(head, Novelty(shape.novelty, classes), correction, shape.trust)

    def untaught(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """The class logits and the log odds of no class, before any correction."""
        logits = self.head(pooled).logits / self.head.temperature
        if self.novelty is None:
            return logits, torch.full_like(logits[:, 0], _NEVER)
        return logits, self.novelty(pooled)

    def forward(self, pooled: Tensor) -> Decided:
        pooled = pooled.float()
        logits, unknown = self.untaught(pooled)
        if self.correction is not None:
            logits, unknown = self.correction(pooled, logits, unknown)
        probabilities = logits.softmax(1)
        confidence, label = probabilities.max(1)
        if self.correction is None and self.trust < 1:
            confidence = self.trust * confidence + (1 - self.trust) / logits.shape[1]
        atypical = unknown > 0 if self.novelty is None else self.novelty.is_atypical(pooled, label)
        unknown = unknown.sigmoid()
        return Decided(probabilities, label, confidence * (1 - unknown), unknown, atypical)
