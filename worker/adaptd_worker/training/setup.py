"""Puts together what a method trains, at the job's depth."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from adaptd.catalog.options import TrainingOptions
from adaptd.models.backbone import split_at
from adaptd.models.encoder import Encoder
from adaptd.models.head import Head
from adaptd.models.manifest import HeadShape, ImagePreprocessing
from adaptd.models.parts import Block, Segment
from adaptd_worker.features.domains import Domains
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.linear.model import LinearModel
from adaptd_worker.training.augmentation import with_margin
from adaptd_worker.training.domain import Domain, DomainAtCut, PooledDomain
from adaptd_worker.training.network import Network
from adaptd_worker.training.stage import Task


def new_head(options: TrainingOptions, control: LinearModel, seed: int) -> Head:
    torch.manual_seed(seed)
    classes, width = control.weight.shape
    head = Head(HeadShape(width=width, neck=options.neck, neck_width=options.neck_width), classes)
    if options.neck == "adapter":
        head.start_from(control.center, control.weight, control.bias)
    return head


def make_task(
    tail: Segment, head: Head, domains: Domains, options: TrainingOptions, seed: int
) -> Task[Any]:
    features, hardware = domains.features, domains.encoder.hardware
    source = make_domain(features.source, domains.source, options)
    target = make_domain(features.target, domains.target, options)
    labels = features.labels.to(hardware.device)
    return Task(Network(tail, head, hardware), source, labels, target, options, seed)


def make_domain(pooled: Tensor, at_cut: Encoded, options: TrainingOptions) -> Domain:
    if at_cut.depth == 0:
        return PooledDomain(pooled, at_cut.encoder.hardware.device)
    tokens = options.tokens_per_text if _can_sample_tokens(at_cut) else None
    return DomainAtCut(at_cut, _uncropped(at_cut) if options.augment else None, tokens)


def _can_sample_tokens(encoded: Encoded) -> bool:
    """Texts must have been through a frozen block. A sample may lack the last token."""
    encoder = encoded.encoder
    if isinstance(rule := encoder.preprocessing, ImagePreprocessing) or rule.pooling == "last":
        return False
    return any(isinstance(part, Block) for part in split_at(encoder.parts, encoded.depth)[0])


def _uncropped(encoded: Encoded) -> Encoded:
    plain = encoded.encoder
    assert isinstance(plain.preprocessing, ImagePreprocessing)
    encoder = Encoder(plain.backbone, with_margin(plain.preprocessing), plain.hardware)
    return replace(encoded, encoder=encoder, depth="all")
