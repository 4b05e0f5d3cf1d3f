"""`auto`'s slow candidate: the backbone's last blocks, trained on the source alone."""

import hashlib
import math
from dataclasses import dataclass, replace
from pathlib import Path

import torch
import torch.nn.functional as F

from adaptd.catalog.backbones import Family
from adaptd.catalog.options import TrainingOptions
from adaptd.models.batch import Batch
from adaptd.models.parts import Segment
from adaptd_worker.assessment.features import Features
from adaptd_worker.assessment.linear import LinearModel
from adaptd_worker.fitting import linear_head
from adaptd_worker.job_data import JobData
from adaptd_worker.methods.auto import FEWEST_TARGET_ITEMS
from adaptd_worker.orders import Emit
from adaptd_worker.progress import Span
from adaptd_worker.training.domain import Domain
from adaptd_worker.training.encoding import Encoded, TunedEncoder
from adaptd_worker.training.loop import run_stages
from adaptd_worker.training.network import Network
from adaptd_worker.training.stage import Losses, Stage, Task

_DEFAULT_BLOCKS = 3
_FEWEST_SOURCE_ITEMS, _FEWEST_IN_A_CLASS = 1000, 50
# Every token of these is cached. At up to 1.6 MB a text, they fit the cache's default size.
_MOST_ITEMS = 10_000

_RECIPE = TrainingOptions(epochs=3, batch_size=16, learning_rate=2e-4, backbone_rate=0.5)
_MOST_ITEMS_AN_EPOCH = 4000
_TOKENS_PER_TEXT = 64


def default_blocks(data: JobData, family: Family) -> int:
    """How many blocks `auto` may train when the job does not say."""
    source = data.source
    pays = (
        family.modality == "text"
        and family.has_blocks
        and len(source.items) >= _FEWEST_SOURCE_ITEMS
        and int(source.labels.bincount().min()) >= _FEWEST_IN_A_CLASS
        and FEWEST_TARGET_ITEMS <= len(data.target) <= _MOST_ITEMS - len(source.items)
    )
    return _DEFAULT_BLOCKS if pays else 0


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


class _OnTheSource(Stage[TrainingOptions]):
    name = "tune"

    def __init__(self, task: Task[TrainingOptions], samples_tokens: bool) -> None:
        super().__init__(task)
        self._samples_tokens = samples_tokens

    def before_epoch(self, epoch: int) -> None:
        self.task.network.eval()  # a run this short needs no dropout, which is slow on a CPU

    def losses(self, step: int) -> Losses:
        task, rows = self.task, self.source_rows(step)
        batch = task.source.batch(rows)
        if self._samples_tokens:
            batch = sample_tokens(batch, _TOKENS_PER_TEXT)
        return {"source": F.cross_entropy(task.network(batch).logits, task.labels[rows])}


@dataclass(frozen=True)
class Tuning:
    tail: Segment
    source: Encoded
    target: Encoded
    features: Features
    control: LinearModel
    seed: int

    def run(self, checkpoint: Path, emit: Emit, span: Span) -> Features:
        """Trains the tail in place, unless the cache has it, and encodes both domains with it."""
        domains, encoder = (self.source, self.target), self.source.encoder
        sizes = [len(domain.items) for domain in domains]
        training, *encodings = span.split(3 * min(sizes[0], _MOST_ITEMS_AN_EPOCH), *sizes)
        if not encoder.cache.load_into(self.tail, self._key):
            run_stages([self._stage()], checkpoint, emit, training.report)
            encoder.cache.save(self.tail, self._key)
        tuned = TunedEncoder(encoder, self.tail)
        source, target = (
            Encoded(tuned, at_cut.items, 0, at_cut).pooled(Segment(), part.begin(_OnTheSource.name))
            for at_cut, part in zip(domains, encodings, strict=True)
        )
        return replace(self.features, source=source, target=target)

    @property
    def _options(self) -> TrainingOptions:
        items = min(len(self.source.items), _MOST_ITEMS_AN_EPOCH)
        return _RECIPE.model_copy(update={"steps_per_epoch": math.ceil(items / _RECIPE.batch_size)})

    @property
    def _key(self) -> str:
        """Of all that decides the trained weights, which the target has no part in."""
        source, labels = self.source, self.features.labels.tolist()
        inputs = repr((source.items.sha256, labels, self._options, _TOKENS_PER_TEXT, self.seed))
        digest = hashlib.sha256(inputs.encode()).hexdigest()
        return f"{source.encoder.key}/{source.depth}/tail/{digest}"

    def _stage(self) -> _OnTheSource:
        encoder, features = self.source.encoder, self.features
        task = Task(
            Network(self.tail, linear_head(self.control), encoder.hardware),
            Domain(features.source, self.source),
            features.labels.to(encoder.hardware.device),
            Domain(features.target, self.target),
            self._options,
            self.seed,
        )
        are_tokens = encoder.preprocessing.modality == "text" and self.source.depth != "all"
        return _OnTheSource(task, are_tokens)
