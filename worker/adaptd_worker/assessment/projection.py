"""Both domains in two dimensions, for the report's picture."""

import torch
from torch import Tensor

from adaptd.report import Picture, Point

POINTS_PER_DOMAIN = 600


def draw(
    source: Tensor, source_labels: list[str], target: Tensor, target_labels: list[str]
) -> Picture:
    """The first two principal components of the pooled rows, scaled into [-1, 1]."""
    rows = torch.cat([source, target]).float()
    rows = rows - rows.mean(0)
    axes = torch.linalg.eigh((rows.T @ rows).double()).eigenvectors[:, -2:].flip(1).float()
    plane = torch.zeros(len(rows), 2)
    plane[:, : axes.shape[1]] = rows @ axes
    plane /= plane.abs().max().clamp_min(1e-6)
    points = [
        Point(x=round(x, 3), y=round(y, 3), label=label)
        for (x, y), label in zip(plane.tolist(), source_labels + target_labels, strict=True)
    ]
    return Picture(source=points[: len(source)], target=points[len(source) :])
