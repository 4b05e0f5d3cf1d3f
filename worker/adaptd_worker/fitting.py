"""Trains the method that a job names, at the job's depth."""

from importlib import import_module
from typing import Any

import torch

from adaptd.catalog.options import TrainingOptions
from adaptd.models.head import Head
from adaptd.models.manifest import HeadShape, ImagePreprocessing
from adaptd.models.parts import Segment
from adaptd_worker.assessment.features import Features
from adaptd_worker.assessment.linear import LinearModel
from adaptd_worker.assessment.outcome import Outcome
from adaptd_worker.training.augmentation import with_margin
from adaptd_worker.training.domain import Domain
from adaptd_worker.training.encoding import Encoded, Encoder
from adaptd_worker.training.loop import diverged
from adaptd_worker.training.network import Network
from adaptd_worker.training.stage import Stage, Task


def linear_head(model: LinearModel) -> Head:
    classes, width = model.weight.shape
    head = Head(HeadShape(width=width, neck="linear"), classes)
    head.start_from(model.center, model.weight, model.bias)
    return head


def make_task(
    tail: Segment,
    source: Encoded,
    target: Encoded,
    features: Features,
    control: LinearModel,
    options: TrainingOptions,
    seed: int,
) -> Task[Any]:
    torch.manual_seed(seed)
    width = features.source.shape[1]
    shape = HeadShape(width=width, neck=options.neck, neck_width=options.neck_width)
    head = Head(shape, len(features.classes))
    if options.neck == "adapter":
        head.start_from(control.center, control.weight, control.bias)
    hardware = source.encoder.hardware
    return Task(
        Network(tail, head, hardware),
        Domain(features.source, source, _uncropped(source) if options.augment else None),
        features.labels.to(hardware.device),
        Domain(features.target, target, _uncropped(target) if options.augment else None),
        options,
        seed,
    )


def stages_of(method: str, task: Task[Any]) -> list[Stage[Any]]:
    """Each method of the catalog is the module of its name, with a function `stages`."""
    return import_module(f"adaptd_worker.methods.{method}").stages(task)


def outcome_of(method: str, task: Task[Any]) -> Outcome:
    source, target = task.source.predict(task.network), task.target.predict(task.network)
    if not (source.logits.isfinite().all() and target.logits.isfinite().all()):
        raise diverged("in its last step")
    embeddings = source.features.cpu(), target.features.cpu()
    return Outcome(method, len(task.network.tail) > 0, target.logits.cpu(), *embeddings)


def _uncropped(encoded: Encoded) -> Encoded:
    plain = encoded.encoder
    assert isinstance(plain.preprocessing, ImagePreprocessing)
    encoder = Encoder(plain.backbone, with_margin(plain.preprocessing), plain.hardware, plain.cache)
    return Encoded(encoder, encoded.items, "all")
