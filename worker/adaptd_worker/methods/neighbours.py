"""Nearest neighbours and nearest class centres, by cosine."""

import torch
import torch.nn.functional as F
from torch import Tensor

from adaptd_worker.linear.neighbours import most_similar


def nearest(queries: Tensor, candidates: Tensor) -> Tensor:
    """For each of `queries` [N, d], a row of `candidates` [M, d], never holding N × M numbers."""
    return most_similar(queries, candidates, 1)[1][:, 0]


def labels_by_centres(features: Tensor, logits: Tensor) -> Tensor:
    """SHOT's pseudo-labels: the nearest soft class centre, then the nearest mean of those."""
    points = F.normalize(F.pad(features, (0, 1), value=1.0), dim=1)
    membership, labels = logits.softmax(1), logits.argmax(1)
    for _ in range(2):
        # A class that no item has gets no centre. Cosines ignore scale, so sums do for means.
        present = labels.unique()
        labels = present[nearest(points, membership[:, present].T @ points)]
        membership = torch.zeros_like(membership).scatter_(1, labels[:, None], 1.0)
    return labels
