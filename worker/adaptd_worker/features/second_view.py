"""The same items through a second, cheaper backbone, which fails in other ways than the first."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from adaptd.catalog.backbones import DEFAULT_ENGLISH, DEFAULT_IMAGE, DEFAULT_MULTILINGUAL
from adaptd.catalog.hub import check_allowed
from adaptd.catalog.options import InputOptions
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import AdaptdError
from adaptd.models.backbone import Backbone
from adaptd.models.encoder import CompanionEncoder, Encoder
from adaptd.models.manifest import Companion, ImagePreprocessing
from adaptd.models.preprocessing import read_preprocessing
from adaptd_worker.features.domains import Domains
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.features.language import default_text_backbone
from adaptd_worker.features.pooled import Features, sample_rows
from adaptd_worker.progress.events import Warned
from adaptd_worker.progress.span import Span

# For each kind of data, the first of these that is not the job's own backbone.
_BACKBONES = {
    DEFAULT_IMAGE: {
        "facebook/dinov2-small": InputOptions(image_size=168),
        DEFAULT_IMAGE: InputOptions(),
    },
    DEFAULT_ENGLISH: {
        "sentence-transformers/all-MiniLM-L6-v2": InputOptions(),
        "intfloat/e5-small-v2": InputOptions(max_tokens=256),
    },
    DEFAULT_MULTILINGUAL: {
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": InputOptions(),
        DEFAULT_MULTILINGUAL: InputOptions(),
    },
}
# Texts are only judged by a second backbone, for which a sample is enough.
_SOURCE_TEXTS, _TARGET_TEXTS = 1000, 500


@dataclass(frozen=True)
class SecondView:
    features: Features  # of the rows below
    source_rows: Tensor
    target_rows: Tensor
    companion: Companion | None = None  # where a model can read this view too


def second_view(domains: Domains, runtime: RuntimeSettings, span: Span) -> SecondView | None:
    """None, with a warning, where the backbone cannot be had. The job goes on without."""
    try:
        return _encode(domains, runtime, span)
    except AdaptdError as error:
        message = f"The shift looks hard, and no second backbone could check it. {error.detail}"
        span.emit(Warned("no_second_opinion", message))
        return None


def _encode(domains: Domains, runtime: RuntimeSettings, span: Span) -> SecondView:
    encoder, features = _second_encoder(domains, runtime), domains.features
    source_rows, target_rows = (
        torch.arange(len(features.source)),
        torch.arange(len(features.target)),
    )
    companion = None
    if isinstance(preprocessing := encoder.preprocessing, ImagePreprocessing):
        companion = Companion(backbone=encoder.backbone.ref, preprocessing=preprocessing, scale=1)
    else:
        source_rows = features.first_of_each_class(_SOURCE_TEXTS)
        target_rows = sample_rows(len(target_rows), _TARGET_TEXTS)
    sides = (domains.source, source_rows), (domains.target, target_rows)
    source, target = (
        Encoded(encoder, side.cache, side.items.take(rows.tolist())).pooled(
            part.begin("second_opinion")
        )
        for (side, rows), part in zip(
            sides, span.split(len(source_rows), len(target_rows)), strict=True
        )
    )
    seen = replace(features, source=source, labels=features.labels[source_rows], target=target)
    return SecondView(replace(seen, names=None), source_rows, target_rows, companion)


def _second_encoder(domains: Domains, runtime: RuntimeSettings) -> Encoder:
    first, kind = domains.encoder, DEFAULT_IMAGE
    if first.preprocessing.modality == "text":
        kind = default_text_backbone(domains.source.items, domains.target.items)
    name = next(name for name in _BACKBONES[kind] if name != first.backbone.ref.name)
    check_allowed(name, runtime)
    backbone = Backbone.fetch(name, runtime)
    inputs = read_preprocessing(name, backbone.folder, backbone.family, _BACKBONES[kind][name])
    if isinstance(inputs, ImagePreprocessing):
        return CompanionEncoder(first, backbone, inputs)
    return Encoder(backbone, inputs, first.hardware)
