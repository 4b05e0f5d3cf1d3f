"""Conditional adversarial domain adaptation: Long, Cao, Wang and Jordan (NeurIPS 2018)."""

from typing import Any

import torch
from torch import Tensor

from adaptd.catalog.method_options import CdanOptions
from adaptd.models.head import Output
from adaptd_worker.methods.dann import DomainAdversarial
from adaptd_worker.methods.entropy import certainty_weights
from adaptd_worker.training.stage import Stage, Task

_WIDEST_PRODUCT, _RANDOM_WIDTH = 4096, 1024


def multilinear_map(features: Tensor, probabilities: Tensor) -> Tensor:
    """[B, d] and [B, K] → their outer products, [B, K·d]."""
    return (probabilities[:, :, None] * features[:, None, :]).flatten(1)


def randomized_map(
    features: Tensor, probabilities: Tensor, feature_map: Tensor, class_map: Tensor
) -> Tensor:
    """A narrower stand-in, whose inner products match the outer products' in expectation."""
    return (features @ feature_map) * (probabilities @ class_map) / feature_map.shape[1] ** 0.5


class ConditionalAdversarial(DomainAdversarial[CdanOptions]):
    name = "cdan"
    feature_map: Tensor
    class_map: Tensor

    def __init__(self, task: Task[CdanOptions]) -> None:
        width = task.network.head.classifier.in_features
        exact = width * task.classes <= _WIDEST_PRODUCT
        super().__init__(task, width * task.classes if exact else _RANDOM_WIDTH)
        self._exact = exact
        if not exact:
            self.register_buffer("feature_map", torch.randn(width, _RANDOM_WIDTH))
            self.register_buffer("class_map", torch.randn(task.classes, _RANDOM_WIDTH))

    def evidence(self, both: Output) -> tuple[Tensor, Tensor | None]:
        factors = both.features, both.logits.detach().softmax(1)
        weights = certainty_weights(both.logits) if self.options.entropy_conditioning else None
        if self._exact:
            return multilinear_map(*factors), weights
        return randomized_map(*factors, self.feature_map, self.class_map), weights


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [ConditionalAdversarial(task)]
