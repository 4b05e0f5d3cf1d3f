"""The source-only control: source labels, no class names, no target data."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.assessment.features import Features
from adaptd_worker.assessment.linear import LinearModel


@dataclass(frozen=True)
class Control:
    model: LinearModel
    held_out: Tensor  # [n, K]: each source row's logits from a fit without it


def fit_control(features: Features) -> Control:
    center = features.source.mean(0)
    rows = F.normalize(features.source - center, dim=1)
    goal = F.one_hot(features.labels, len(features.classes)).float()
    inverse = torch.linalg.inv(rows.T @ rows + torch.eye(rows.shape[1]))
    weight = (inverse @ rows.T @ (goal - goal.mean(0))).T
    leverage = ((rows @ inverse) * rows).sum(1, keepdim=True)
    held_out = goal - (goal - goal.mean(0) - rows @ weight.T) / (1 - leverage)
    return Control(LinearModel(center, 8 * weight, 8 * goal.mean(0)), 8 * held_out)
