"""Teaches a model what its target's items look like, so that it can notice others."""

import torch
import torch.nn.functional as F

from adaptd.schemas.reference import Tally
from adaptd_worker.assessment.answers import tally
from adaptd_worker.assessment.calibrated import Calibrated
from adaptd_worker.assessment.unknown import CLUSTERED_ROWS, UnknownConfig
from adaptd_worker.features.pooled import sample_rows
from adaptd_worker.linear.kmeans import summarize

# With few folds, the clusters of a small target lack so many items that the limits are too lax.
_FEWEST_FOLDS, _MOST_FOLDS = 4, 16
_ROWS_IN_ALL_FOLDS = 8192
_ATYPICAL_SHARE = 0.1
_PRIOR_ITEMS = 5  # a class's usual likeness starts from that of all classes


def remember_target(model: Calibrated, config: UnknownConfig) -> Tally:
    """Sets the likeness below which an item is atypical, and counts the target as new items.

    An item is close to the cluster that it helped to make, so each is compared with the clusters
    of the other folds. Each class has a limit of its own, so that a changed mix is not atypical.
    """
    novelty, rows = model.decision.novelty, sample_rows(len(model.pooled), CLUSTERED_ROWS)
    assert novelty is not None
    points = F.normalize(model.pooled[rows, : novelty.shape.width] - novelty.target_center, dim=1)
    count = min(_MOST_FOLDS, len(rows), max(_FEWEST_FOLDS, _ROWS_IN_ALL_FOLDS // len(rows)))
    likeness, folds = torch.zeros(len(rows)), torch.arange(len(rows)) % count
    for fold in range(count if count >= _FEWEST_FOLDS else 0):
        others = summarize(points[folds != fold], config.items_a_cluster, config.target_clusters)
        likeness[folds == fold] = (points[folds == fold] @ others.T).amax(1)
    decided = model.decided.take(rows)
    labels, classes = decided.label, len(model.classes)
    sums = labels.bincount(likeness, classes) + _PRIOR_ITEMS * likeness.mean()
    usual = sums / (labels.bincount(minlength=classes) + _PRIOR_ITEMS)
    novelty.typical_likeness = usual + (likeness - usual[labels]).quantile(_ATYPICAL_SHARE)
    atypical = likeness < novelty.typical_likeness[labels]
    return tally(decided._replace(atypical=atypical), model.classes, torch.ones(len(rows)))
