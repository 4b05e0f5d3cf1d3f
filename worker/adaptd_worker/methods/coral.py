"""Deep CORAL: Sun and Saenko (ECCV Workshops 2016).

Departures, both from Transfer-Learning-Library: no factor of ¼, and a term for the means.
"""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from adaptd.catalog.method_options import CoralOptions
from adaptd_worker.training.stage import Losses, Stage, Task


def covariance_gap(source: Tensor, target: Tensor) -> Tensor:
    """‖Cov_s − Cov_t‖² / d², for [B, d] features."""
    return F.mse_loss(source.T.cov(), target.T.cov())


def mean_gap(source: Tensor, target: Tensor) -> Tensor:
    return F.mse_loss(source.mean(0), target.mean(0))


class Coral(Stage[CoralOptions]):
    name = "coral"

    def losses(self, step: int) -> Losses:
        source, labels, target = self.both_domains(step)
        features = source.features, target.features
        return {
            "source": F.cross_entropy(source.logits, labels),
            "covariance": self.options.covariance_weight * covariance_gap(*features),
            "mean": self.options.mean_weight * mean_gap(*features),
        }


def stages(task: Task[Any]) -> list[Stage[Any]]:
    return [Coral(task)]
