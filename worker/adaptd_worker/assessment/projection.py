"""Both domains in two dimensions, for the report's picture."""

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd.models.head import Output
from adaptd.schemas.report import Picture, Point, Projection
from adaptd_worker.features.pooled import sample_rows
from adaptd_worker.training.fitted import Fitted

_POINTS_PER_DOMAIN = 600


@torch.no_grad()
def project(baseline: Fitted, fitted: Fitted, seed: int) -> Projection:
    features = baseline.features
    left, right = (
        sample_rows(len(rows), _POINTS_PER_DOMAIN, seed)
        for rows in (features.source, features.target)
    )

    def picture(model: Fitted, as_scored: bool) -> Picture:
        output = model.head(torch.cat([model.features.source[left], model.features.target[right]]))
        points = _as_scored(output) if as_scored else output.features
        labels = torch.cat([features.labels[left], model.target_labels[right]])
        return _draw(points, [features.classes[k] for k in labels.tolist()], len(left))

    # A linear head leaves the features as they were, so its scores show what it learned.
    is_linear = fitted.head.shape.neck == "linear"
    return Projection(before=picture(baseline, False), after=picture(fitted, is_linear))


def _as_scored(output: Output) -> Tensor:
    points = output.logits.log_softmax(1)
    if points.shape[1] > 2:
        return points
    # Two classes' scores lie on one line, so the features supply a second direction.
    margin = points.diff(dim=1)
    return torch.cat([margin / margin.std().clamp_min(1e-6), 2 * F.normalize(output.features)], 1)


def _draw(rows: Tensor, labels: list[str], source_count: int) -> Picture:
    """The first two principal components of the rows, scaled into [-1, 1]."""
    rows = rows - rows.mean(0)
    axes = torch.linalg.eigh((rows.T @ rows).double()).eigenvectors[:, -2:].flip(1).float()
    plane = torch.zeros(len(rows), 2)
    plane[:, : axes.shape[1]] = rows @ axes
    plane /= plane.abs().max().clamp_min(1e-6)
    points = [
        Point(x=round(x, 3), y=round(y, 3), label=label)
        for (x, y), label in zip(plane.tolist(), labels, strict=True)
    ]
    return Picture(source=points[:source_count], target=points[source_count:])
