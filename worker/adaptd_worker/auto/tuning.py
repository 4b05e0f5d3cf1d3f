"""`auto`'s slow candidate: the backbone's last blocks, trained on the source alone."""

import hashlib
import math
from dataclasses import replace
from pathlib import Path

from adaptd.catalog.backbones import Family
from adaptd.catalog.options import TrainingOptions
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


class _Tune(SourceOnly):
    name = "tune"

    def before_epoch(self, epoch: int) -> None:
        self.task.network.eval()  # a run this short needs no dropout, which is slow on a CPU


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
        tokens_per_text=config.tokens_per_text,
    )
    items = len(source.items) + len(domains.target.items)
    training, encoding = span.split(config.epochs * items_an_epoch, items)
    tail = encoder.backbone.load_tail(encoder.preprocessing, source.depth)
    # All that decides the trained weights, which the target has no part in.
    labels = domains.features.labels.tolist()
    inputs = repr((source.items.sha256, labels, options, seed))
    key = f"{encoder.key}/{source.depth}/tail/{hashlib.sha256(inputs.encode()).hexdigest()}"
    cache = source.cache.trained_on(source.items)
    if not cache.load_into(tail, key):
        task = make_task(tail, linear_head(control), domains, options, seed)
        run_stages([_Tune(task)], checkpoint, span.emit, training.report)
        cache.save(tail, key)
    # What the tail makes of the target is derived from the source too.
    source, target = (replace(domain, cache=cache) for domain in (source, domains.target))
    domains = replace(domains, source=source, target=target)
    return tail, domains.features_by(TunedEncoder(encoder, tail), _Tune.name, encoding)
