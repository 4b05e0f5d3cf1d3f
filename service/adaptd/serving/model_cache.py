"""Keeps recently used models in memory, one copy of each backbone among them."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from adaptd.config.runtime import ServingSettings
from adaptd.models.classifier import Classifier
from adaptd.models.encoder import Encoder, open_companion, open_encoder
from adaptd.models.manifest import BACKBONE_FOLDER, Manifest, read_manifest


class ModelCache:
    def __init__(self, options: ServingSettings, fetch_bundle: Callable[[str], Path]) -> None:
        self._options = options
        self._fetch_bundle = fetch_bundle
        self._models: OrderedDict[str, Classifier] = OrderedDict()
        self._lock = threading.Lock()

    def peek(self, model_id: str) -> Classifier | None:
        with self._lock:
            if model_id in self._models:
                self._models.move_to_end(model_id)
            return self._models.get(model_id)

    def load(self, model_id: str) -> Classifier:
        """Blocks. Call it from one thread, so that no backbone is loaded twice."""
        if model := self.peek(model_id):
            return model
        folder = self._fetch_bundle(model_id)
        manifest = read_manifest(folder)
        model = Classifier(folder, manifest, *self._encoders_for(manifest, folder))
        with self._lock:
            self._models[model_id] = model
            while len(self._models) > 1 and self.bytes > self._options.model_cache_bytes:
                self._models.popitem(last=False)
        return model

    def forget(self, model_id: str) -> None:
        with self._lock:
            self._models.pop(model_id, None)

    @property
    def bytes(self) -> int:
        modules = {m for model in self._models.values() for m in model.modules}
        tensors = (t for module in modules for t in chain(module.parameters(), module.buffers()))
        return sum(tensor.numel() * tensor.element_size() for tensor in tensors)

    def _encoders_for(self, manifest: Manifest, folder: Path) -> tuple[Encoder, Encoder | None]:
        # An imported bundle brings its own tokenizer and configuration, so it shares with no other.
        with self._lock:
            loaded = [] if (folder / BACKBONE_FOLDER).is_dir() else list(self._models.values())
        alike = [model for model in loaded if _same_backbone(model, manifest)]
        encoder = alike[0].encoder if alike else open_encoder(folder, manifest, self._options)
        companion = open_companion(folder, manifest, encoder, self._options)
        companions = {model.companion.key: model.companion for model in alike if model.companion}
        return encoder, companion and companions.get(companion.key, companion)


def _same_backbone(model: Classifier, manifest: Manifest) -> bool:
    return (
        model.manifest.backbone == manifest.backbone
        and model.manifest.preprocessing == manifest.preprocessing
        and (model.manifest.precision == "int8") == (manifest.precision == "int8")
        and model.encoder.backbone.folder.name != BACKBONE_FOLDER
    )
