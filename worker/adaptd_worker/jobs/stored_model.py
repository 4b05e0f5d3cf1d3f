"""A finished model, as a job that predicts with it or starts from it sees it."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from adaptd.config.runtime import RuntimeSettings
from adaptd.models.bundle import read_summary, read_trained
from adaptd.models.decision import Decision
from adaptd.models.encoder import open_encoder
from adaptd.models.manifest import Manifest, read_manifest
from adaptd_worker.assessment.answers import Answers, Target
from adaptd_worker.assessment.calibrated import decide
from adaptd_worker.assessment.summary import Summary, fingerprints
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.feature_map import FeatureMap
from adaptd_worker.progress.span import Span


@dataclass(frozen=True)
class StoredModel:
    """With its features of one dataset, and its answers."""

    manifest: Manifest
    features: FeatureMap
    decision: Decision
    summary: Summary | None  # None in bundle format 1
    pooled: Tensor
    answers: Answers

    @classmethod
    def run(
        cls, bundle: Path, target: Target, cache: FeatureCache, runtime: RuntimeSettings, span: Span
    ) -> "StoredModel":
        manifest, statistics = read_manifest(bundle), read_summary(bundle)
        encoder = open_encoder(bundle, manifest, runtime)
        tail, decision = read_trained(bundle, manifest, encoder.backbone)
        features = FeatureMap(bundle, manifest, encoder, tail, cache, runtime)
        pooled = features.pooled(target.items, "predict", span)
        answers = Answers(target, manifest.labels, decide(decision, pooled))
        summary = Summary(**statistics) if statistics else None
        return cls(manifest, features, decision, summary, pooled, answers)

    @property
    def learned_from(self) -> Tensor:
        return self.summary.learned_from if self.summary else fingerprints([])

    def has_learned_from(self, digests: list[str]) -> bool:
        return bool(torch.isin(fingerprints(digests), self.learned_from).all())
