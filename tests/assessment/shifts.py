"""Seeded pairs of domains whose target labels are known to the test alone."""

import torch
import torch.nn.functional as F

from adaptd.schemas.report import Duplicates
from adaptd_worker.assessment.report import TargetItems, assess
from adaptd_worker.assessment.verdict import CONTROL
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.control import fit_control
from adaptd_worker.training.fitted import Fitted

CONFIG = AutoConfig()
WIDTH = 32


class World:
    """Gaussian classes `apart` from the origin, whose target copies are moved by `drift`."""

    def __init__(self, seed, classes=6, apart=4.5, drift=3.0):
        self.random = torch.Generator().manual_seed(seed)
        self.means = apart * F.normalize(self.noise(classes))
        moves = F.normalize(self.noise(classes)) + F.normalize(self.noise(1))
        self.moved = self.means + drift * moves
        self.classes = ["x" * (number + 1) for number in range(classes)]

    def noise(self, count):
        return torch.randn(count, WIDTH, generator=self.random)

    def draw(self, means, counts):
        labels = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
        return means[labels] + self.noise(len(labels)), labels

    def task(self, source_counts, target_counts, names=None):
        source, labels = self.draw(self.means, source_counts)
        target, truth = self.draw(self.moved, target_counts)
        return Features(source, labels, target, self.classes, names), truth


def accuracy(fitted, rows, truth):
    return float((fitted.head(rows).logits.argmax(1) == truth).float().mean())


def adapt(features, tune=None):
    """The control, and what `auto` selects."""
    control = fit_control(features, CONFIG.control)
    baseline = Fitted.linear(CONTROL, control.model, features)
    return baseline, fit_auto(features, control, tune, CONFIG, seed=0)


def report_on(baseline, selection):
    rows = list(range(len(baseline.features.target)))
    items = TargetItems([str(row) for row in rows], rows)
    control = fit_control(baseline.features, CONFIG.control)
    return assess(selection, baseline, control, items, Duplicates(), seed=0)
