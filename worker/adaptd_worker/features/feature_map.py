"""How a finished model turns items into the pooled features that its head reads."""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from adaptd.config.runtime import RuntimeSettings
from adaptd.models.companion import join
from adaptd.models.encoder import Encoder, TunedEncoder, open_companion
from adaptd.models.manifest import Manifest
from adaptd.models.parts import Segment
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.features.items import Items
from adaptd_worker.progress.span import Span


@dataclass(frozen=True)
class FeatureMap:
    bundle: Path
    manifest: Manifest
    encoder: Encoder
    tail: Segment
    cache: FeatureCache
    runtime: RuntimeSettings

    def pooled(self, items: Items, stage: str, span: Span) -> Tensor:
        manifest, first = self.manifest, self.encoder
        second = open_companion(self.bundle, manifest, first, self.runtime)
        own, rest = span.split(3, 1 if second else 0)
        # Activations at a cut are large, and only training rereads them.
        at_cut = Encoded(first, self.cache, items, manifest.trainable_blocks, is_kept=False)
        encoder = TunedEncoder(first, self.tail) if len(self.tail) else first
        pooled = at_cut.continued(encoder).pooled(own.begin(stage))
        if not (second and manifest.companion):
            return pooled
        by_second = Encoded(second, self.cache, items).pooled(rest.begin(stage))
        return join(pooled, by_second, manifest.companion.scale)
