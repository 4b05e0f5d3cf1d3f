"""From class scores to an answer: for a job, `/predict`, `Classifier` and ONNX alike."""

from typing import NamedTuple

from torch import Tensor, nn

from adaptd.models.head import Head


class Decided(NamedTuple):
    """A row for each item."""

    probabilities: Tensor  # [items, classes]
    label: Tensor  # a position among the classes
    confidence: Tensor


class Decision(nn.Module):
    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head

    def forward(self, pooled: Tensor) -> Decided:
        probabilities = (self.head(pooled).logits / self.head.temperature).softmax(-1)
        confidence, label = probabilities.max(-1)
        return Decided(probabilities, label, confidence)
