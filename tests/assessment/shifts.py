"""Seeded pairs of domains whose target labels are known to the test alone."""

from types import SimpleNamespace

import torch
import torch.nn.functional as F

from adaptd.schemas.report import Duplicates
from adaptd_worker.assessment.answers import Answers, Target
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.assessment.calibrated import Calibrated
from adaptd_worker.assessment.report import assess
from adaptd_worker.assessment.source import origin_of
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.features.pooled import Features
from adaptd_worker.features.second_view import SecondView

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


def view_of(features, companion=None):
    rows = (torch.arange(len(side)) for side in (features.source, features.target))
    return SecondView(features, *rows, companion)


def baseline_of(features, second=None):
    """By default the second backbone sees just what the first does, and so agrees with it."""
    return Baseline.establish(features, second or (lambda: view_of(features)), CONFIG, seed=0)


def adapt(features, tune=None):
    """The control, and what `auto` selects."""
    baseline = baseline_of(features)
    return baseline.fitted, fit_auto(baseline, tune)


def target_of(rows):
    """A dataset whose positions hold these distinct items."""
    names = [f"{row:010x}" for row in rows]
    return Target.of(SimpleNamespace(ids=names, digests=names))


def report_on(baseline, selection=None, rows=None):
    selection = selection or fit_auto(baseline, None)
    model = Calibrated.of(selection, baseline)
    answers = Answers(target_of(rows or range(len(model.pooled))), model.classes, model.decided)
    origin = origin_of(selection, baseline, seed=0)
    return assess(answers, model.pooled, model.known_accuracy, origin, Duplicates())
