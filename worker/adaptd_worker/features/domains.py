"""A job's source and target at its cut, and their pooled features."""

from dataclasses import dataclass, replace

from torch import Tensor

from adaptd.catalog.methods import Depth
from adaptd.models.encoder import Encoder
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.features.items import Items, Source
from adaptd_worker.features.pooled import Features
from adaptd_worker.progress.span import Span


@dataclass(frozen=True)
class Domains:
    source: Encoded
    target: Encoded
    features: Features  # of the frozen backbone

    @classmethod
    def encode(
        cls,
        source: Source,
        target: Items,
        encoder: Encoder,
        cache: FeatureCache,
        depth: Depth,
        span: Span,
    ) -> "Domains":
        at_cut = [Encoded(encoder, cache, items, depth) for items in (source.items, target)]
        pooled = []
        for domain, part in zip(at_cut, span.split(len(source.items), len(target)), strict=True):
            if depth:
                first, part = part.split(1, 9) if depth == "all" else part.split(4, 1)
                domain.fill_cache(first.begin("encode"))
            pooled.append(domain.continued(encoder).pooled(part.begin("encode")))
        features = Features(pooled[0], source.labels, pooled[1], source.classes)
        return cls(at_cut[0], at_cut[1], features)

    @property
    def encoder(self) -> Encoder:
        return self.source.encoder

    def with_target(self, rows: Tensor) -> "Domains":
        """With only these rows of the target."""
        target = replace(self.target, items=self.target.items.take(rows.tolist()))
        features = replace(self.features, target=self.features.target[rows])
        return Domains(self.source, target, features)

    def features_by(self, encoder: Encoder, stage: str, span: Span) -> Features:
        """What `encoder` makes of both domains, continuing from the cut."""
        domains = self.source, self.target
        parts = span.split(*(len(domain.items) for domain in domains))
        source, target = (
            domain.continued(encoder).pooled(part.begin(stage))
            for domain, part in zip(domains, parts, strict=True)
        )
        return replace(self.features, source=source, target=target)
