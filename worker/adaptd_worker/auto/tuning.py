"""`auto`'s slow candidate: the backbone's last blocks, trained on the source alone."""

import hashlib
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from adaptd.catalog.backbones import Family
from adaptd.catalog.options import TrainingOptions
from adaptd.models.batch import Batch
from adaptd.models.encoder import TunedEncoder
from adaptd.models.parts import Segment
from adaptd_worker.auto.config import AutoConfig, TuningConfig
from adaptd_worker.features.domains import Domains
from adaptd_worker.features.items import Items, Source
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.model import LinearModel
from adaptd_worker.methods.source_only import SourceOnly
from adaptd_worker.progress.span import Span
from adaptd_worker.training.fitted import linear_head
from adaptd_worker.training.loop import run_stages
from adaptd_worker.training.setup import make_task
from adaptd_worker.training.stage import Task


def default_blocks(source: Source, target: Items, family: Family, config: AutoConfig) -> int:
    """How many blocks `auto` may train when the job does not say."""
    tuning = config.tuning
    pays = (
        family.modality == "text"
        and family.has_blocks
        and len(source.items) >= tuning.fewest_source_items
        and int(source.labels.bincount().min()) >= tuning.fewest_in_a_class
        and config.blend.fewest_target_items <= len(target) <= tuning.most_items - len(source.items)
    )
    return tuning.blocks if pays else 0


def sample_tokens(batch: Batch, count: int) -> Batch:
    """Each text's first token and a random choice of the rest, at most `count` in all.

    Past the frozen blocks a token knows its place and its context, so a sample of them says
    nearly what the text does, for a fraction of the arithmetic.
    """
    values, mask = batch
    priority = torch.rand(values.shape[:2], device=values.device)
    priority[:, 0] = 1
    if mask is not None:
        priority.masked_fill_(~mask, -1)
    kept = priority.topk(min(count, values.shape[1])).indices
    values = values.take_along_dim(kept[..., None], 1)
    return Batch(values, None if mask is None else mask.gather(1, kept))


class _Tune(SourceOnly):
    name = "tune"

    def __init__(self, task: Task[Any], tokens: int | None) -> None:
        super().__init__(task)
        self._tokens = tokens

    def before_epoch(self, epoch: int) -> None:
        self.task.network.eval()  # a run this short needs no dropout, which is slow on a CPU

    def view(self, batch: Batch) -> Batch:
        return sample_tokens(batch, self._tokens) if self._tokens else batch


def tune_blocks(
    domains: Domains,
    control: LinearModel,
    config: TuningConfig,
    seed: int,
    checkpoint: Path,
    span: Span,
) -> tuple[Segment, Features]:
    """The trained tail, which the cache may have already, and both domains as it sees them."""
    source, encoder = domains.source, domains.encoder
    items_an_epoch = min(len(source.items), config.most_items_an_epoch)
    options = TrainingOptions(
        epochs=config.epochs,
        steps_per_epoch=math.ceil(items_an_epoch / config.batch_size),
        batch_size=config.batch_size,
        learning_rate=config.learning_rate,
        backbone_rate=config.backbone_rate,
    )
    items = len(source.items) + len(domains.target.items)
    training, encoding = span.split(config.epochs * items_an_epoch, items)
    tail = encoder.backbone.load_tail(encoder.preprocessing, source.depth)
    # All that decides the trained weights, which the target has no part in.
    labels = domains.features.labels.tolist()
    inputs = repr((source.items.sha256, labels, options, config.tokens_per_text, seed))
    key = f"{encoder.key}/{source.depth}/tail/{hashlib.sha256(inputs.encode()).hexdigest()}"
    cache = source.cache.trained_on(source.items)
    if not cache.load_into(tail, key):
        task = make_task(tail, linear_head(control), domains, options, seed)
        are_tokens = encoder.preprocessing.modality == "text" and source.depth != "all"
        stage = _Tune(task, config.tokens_per_text if are_tokens else None)
        run_stages([stage], checkpoint, span.emit, training.report)
        cache.save(tail, key)
    # What the tail makes of the target is derived from the source too.
    source, target = (replace(domain, cache=cache) for domain in (source, domains.target))
    domains = replace(domains, source=source, target=target)
    return tail, domains.features_by(TunedEncoder(encoder, tail), _Tune.name, encoding)
