"""A trained model, ready to predict, with or without the service."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from adaptd.config.runtime import RuntimeSettings
from adaptd.datasets.text import clean_text
from adaptd.models.archive import unpack_bundle
from adaptd.models.backbone import split_at
from adaptd.models.bundle import read_trained
from adaptd.models.companion import Joined
from adaptd.models.encoder import Encoder, open_companion, open_encoder
from adaptd.models.frozen import run_frozen
from adaptd.models.manifest import Manifest, read_manifest
from adaptd.models.parts import Segment

_ITEMS_AT_ONCE = 256


@dataclass(frozen=True)
class Prediction:
    label: str
    confidence: float
    probabilities: dict[str, float]
    unknown: bool
    unknown_probability: float
    atypical: bool  # unlike the items that the model was adapted to


class Classifier:
    def __init__(
        self, folder: Path, manifest: Manifest, encoder: Encoder, companion: Encoder | None
    ) -> None:
        """Any number of models can share the encoders. `folder` need not outlast this call."""
        self.manifest, self.encoder, self.companion = manifest, encoder, companion
        self.read = encoder.read
        tail, self.decision = read_trained(folder, manifest, encoder.backbone)
        self.tail = encoder.freeze_tail(tail)
        self.prefix = split_at(encoder.parts, manifest.trainable_blocks)[0]
        self.modules: list[nn.Module] = [encoder.parts, self.tail, self.decision]
        if companion and manifest.companion:
            self.prefix = Segment([Joined(self.prefix, companion.parts, manifest.companion.scale)])
            self.modules.append(companion.parts)

    def shares_prefix_with(self, other: "Classifier") -> bool:
        return (
            self.encoder is other.encoder
            and len(self.prefix) == len(other.prefix)
            and self.manifest.companion == other.manifest.companion
        )

    @classmethod
    def load(cls, path: str | PathLike[str], options: RuntimeSettings | None = None) -> Self:
        """Opens an exported bundle: the zip, or the folder it was unpacked to."""
        folder, options = Path(path), options or RuntimeSettings()
        if not folder.is_dir():
            with tempfile.TemporaryDirectory() as unpacked, folder.open("rb") as archive:
                unpack_bundle(archive, Path(unpacked))
                return cls.load(unpacked, options)
        manifest = read_manifest(folder)
        encoder = open_encoder(folder, manifest, options)
        return cls(folder, manifest, encoder, open_companion(folder, manifest, encoder, options))

    def predict(self, items: Sequence[str | PathLike[str] | bytes]) -> list[Prediction]:
        """Items are texts, or images as paths or bytes."""
        if isinstance(items, str | bytes):
            raise TypeError("predict takes a list of items: put a single one in brackets.")
        predictions = []
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            contents = [self._content(item) for item in items[start : start + _ITEMS_AT_ONCE]]
            at_cut = run_frozen(self.prefix, self.read(contents), self.encoder.hardware)
            predictions += self.finish(at_cut)
        return predictions

    @torch.no_grad()
    def finish(self, at_cut: Sequence[Tensor]) -> list[Prediction]:
        """From the prefix's outputs."""
        pooled = torch.stack(run_frozen(self.tail, at_cut, self.encoder.hardware))
        labels, decided = self.manifest.labels, self.decision(pooled)
        rows = zip(*(column.tolist() for column in (*decided, decided.unknown)), strict=True)
        return [
            Prediction(
                labels[label],
                confidence,
                dict(zip(labels, probabilities, strict=True)),
                unknown,
                unknown_probability,
                atypical,
            )
            for probabilities, label, confidence, unknown_probability, atypical, unknown in rows
        ]

    def _content(self, item: str | PathLike[str] | bytes) -> bytes:
        if isinstance(item, bytes):
            return item
        if self.manifest.modality == "text":
            return clean_text(str(item)).encode()
        return Path(item).read_bytes()
