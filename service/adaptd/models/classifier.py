"""A trained model, ready to predict, with or without the service."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from adaptd.datasets.text import clean_text
from adaptd.models.archive import unpack_bundle
from adaptd.models.backbone import Backbone
from adaptd.models.bundle import read_trained
from adaptd.models.frozen import freeze, run_frozen
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import Manifest, Preprocessing, read_manifest
from adaptd.models.options import ModelOptions
from adaptd.models.parts import Segment
from adaptd.models.preprocessing import make_reader

_ITEMS_AT_ONCE = 256


@dataclass(frozen=True)
class Prediction:
    label: str
    confidence: float
    probabilities: dict[str, float]


class SharedBackbone:
    """The frozen parts and the reader, which any number of models can use."""

    def __init__(self, backbone: Backbone, preprocessing: Preprocessing, options: ModelOptions):
        self.backbone = backbone
        self.hardware = Hardware.set_up(options)
        self.read = make_reader(preprocessing, backbone.folder, options.max_pixels)
        self.parts = freeze(backbone.load_parts(preprocessing), self.hardware)
        self.bytes = _bytes_of(self.parts)


class Classifier:
    def __init__(self, folder: Path, manifest: Manifest, shared: SharedBackbone) -> None:
        self.manifest = manifest
        self.shared = shared
        tail, self.head = read_trained(folder, manifest, shared.backbone)
        self.tail = freeze(tail, shared.hardware)
        self.prefix = Segment(list(shared.parts)[: len(shared.parts) - len(tail)])
        self.bytes = _bytes_of(self.tail) + _bytes_of(self.head)

    @classmethod
    def load(cls, path: str | PathLike[str], options: ModelOptions | None = None) -> "Classifier":
        """Opens an exported bundle: the zip, or the folder it was unpacked to."""
        folder, options = Path(path), options or ModelOptions()
        if not folder.is_dir():
            with tempfile.TemporaryDirectory() as unpacked, folder.open("rb") as archive:
                unpack_bundle(archive, Path(unpacked))
                return cls.load(unpacked, options)
        manifest = read_manifest(folder)
        backbone = Backbone.of_bundle(manifest.backbone, folder, options)
        return cls(folder, manifest, SharedBackbone(backbone, manifest.preprocessing, options))

    def predict(self, items: Sequence[str | PathLike[str] | bytes]) -> list[Prediction]:
        """Items are texts, or images as paths or bytes."""
        if isinstance(items, str | bytes):
            raise TypeError("predict takes a list of items: put a single one in brackets.")
        labels, predictions = self.manifest.labels, []
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            contents = [self._content(item) for item in items[start : start + _ITEMS_AT_ONCE]]
            at_cut = run_frozen(self.prefix, self.shared.read(contents), self.shared.hardware)
            for row in self.finish(at_cut):
                probabilities = dict(zip(labels, row.tolist(), strict=True))
                predictions.append(
                    Prediction(labels[row.argmax()], float(row.max()), probabilities)
                )
        return predictions

    @torch.no_grad()
    def finish(self, at_cut: Sequence[Tensor]) -> np.ndarray:
        """Probabilities [items, labels] from the prefix's outputs."""
        pooled = run_frozen(self.tail, at_cut, self.shared.hardware)
        return self.head.probabilities(torch.stack(pooled)).numpy()

    def _content(self, item: str | PathLike[str] | bytes) -> bytes:
        if isinstance(item, bytes):
            return item
        if self.manifest.modality == "text":
            return clean_text(str(item)).encode()
        return Path(item).read_bytes()


def _bytes_of(module: nn.Module) -> int:
    return sum(t.numel() * t.element_size() for t in chain(module.parameters(), module.buffers()))
