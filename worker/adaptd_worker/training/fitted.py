"""What every method returns, `auto` and the control included."""

from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor

from adaptd.models.head import Head
from adaptd.models.manifest import Companion, HeadShape
from adaptd.models.parts import Segment
from adaptd_worker.features.pooled import ROWS_AT_ONCE, Features
from adaptd_worker.linear.model import LinearModel


@dataclass(frozen=True)
class Fitted:
    name: str
    head: Head  # on the CPU, in evaluation mode
    features: Features  # the pooled features that the head reads
    tail: Segment = field(default_factory=Segment)  # the trained blocks that made them, if any
    companion: Companion | None = None  # the second backbone that made some of them

    @classmethod
    def linear(
        cls, name: str, model: LinearModel, features: Features, tail: Segment | None = None
    ) -> "Fitted":
        return cls(name, linear_head(model).eval(), features, tail or Segment())

    @cached_property
    @torch.no_grad()
    def target_logits(self) -> Tensor:
        chunks = self.features.target.split(ROWS_AT_ONCE)
        return torch.cat([self.head(chunk).logits for chunk in chunks])

    @cached_property
    def target_labels(self) -> Tensor:
        return self.target_logits.argmax(1)


def linear_head(model: LinearModel) -> Head:
    classes, width = model.weight.shape
    head = Head(HeadShape(width=width, neck="linear"), classes)
    head.start_from(model.center, model.weight, model.bias)
    return head
