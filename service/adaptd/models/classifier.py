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
from adaptd.models.decision import Decision
from adaptd.models.encoder import Encoder, open_encoder
from adaptd.models.frozen import freeze, run_frozen
from adaptd.models.manifest import Manifest, read_manifest

_ITEMS_AT_ONCE = 256


@dataclass(frozen=True)
class Prediction:
    label: str
    confidence: float
    probabilities: dict[str, float]


class Classifier:
    def __init__(self, folder: Path, manifest: Manifest, encoder: Encoder) -> None:
        """Any number of models can share one `encoder`."""
        self.manifest = manifest
        self.encoder = encoder
        tail, head = read_trained(folder, manifest, encoder.backbone)
        self.prefix = split_at(encoder.parts, manifest.trainable_blocks)[0]
        self.tail = freeze(tail, encoder.hardware)
        self.decision = Decision(head)
        self.modules: list[nn.Module] = [encoder.parts, self.tail, self.decision]

    @classmethod
    def load(cls, path: str | PathLike[str], options: RuntimeSettings | None = None) -> Self:
        """Opens an exported bundle: the zip, or the folder it was unpacked to."""
        folder, options = Path(path), options or RuntimeSettings()
        if not folder.is_dir():
            with tempfile.TemporaryDirectory() as unpacked, folder.open("rb") as archive:
                unpack_bundle(archive, Path(unpacked))
                return cls.load(unpacked, options)
        manifest = read_manifest(folder)
        return cls(folder, manifest, open_encoder(folder, manifest, options))

    def predict(self, items: Sequence[str | PathLike[str] | bytes]) -> list[Prediction]:
        """Items are texts, or images as paths or bytes."""
        if isinstance(items, str | bytes):
            raise TypeError("predict takes a list of items: put a single one in brackets.")
        predictions = []
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            contents = [self._content(item) for item in items[start : start + _ITEMS_AT_ONCE]]
            at_cut = run_frozen(self.prefix, self.encoder.read(contents), self.encoder.hardware)
            predictions += self.finish(at_cut)
        return predictions

    @torch.no_grad()
    def finish(self, at_cut: Sequence[Tensor]) -> list[Prediction]:
        """From the prefix's outputs."""
        pooled = torch.stack(run_frozen(self.tail, at_cut, self.encoder.hardware))
        labels, columns = self.manifest.labels, (each.tolist() for each in self.decision(pooled))
        return [
            Prediction(labels[label], confidence, dict(zip(labels, probabilities, strict=True)))
            for probabilities, label, confidence in zip(*columns, strict=True)
        ]

    def _content(self, item: str | PathLike[str] | bytes) -> bytes:
        if isinstance(item, bytes):
            return item
        if self.manifest.modality == "text":
            return clean_text(str(item)).encode()
        return Path(item).read_bytes()
