"""Keeps recently used models in memory, one copy of each backbone among them."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from adaptd.models.backbone import Backbone
from adaptd.models.classifier import Classifier, SharedBackbone
from adaptd.models.manifest import BACKBONE_FOLDER, Manifest, read_manifest
from adaptd.models.options import ModelOptions


class ModelCache:
    def __init__(self, options: ModelOptions, fetch_bundle: Callable[[str], Path]) -> None:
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
        model = Classifier(folder, manifest, self._backbone_for(manifest, folder))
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
        backbones = {model.shared for model in self._models.values()}
        return sum(m.bytes for m in self._models.values()) + sum(b.bytes for b in backbones)

    def _backbone_for(self, manifest: Manifest, folder: Path) -> SharedBackbone:
        # An imported bundle brings its own tokenizer and configuration, so it shares with no other.
        if not (folder / BACKBONE_FOLDER).is_dir():
            with self._lock:
                for model in self._models.values():
                    if _same_backbone(model, manifest):
                        return model.shared
        backbone = Backbone.of_bundle(manifest.backbone, folder, self._options)
        return SharedBackbone(backbone, manifest.preprocessing, self._options)


def _same_backbone(model: Classifier, manifest: Manifest) -> bool:
    return (
        model.manifest.backbone == manifest.backbone
        and model.manifest.preprocessing == manifest.preprocessing
        and model.shared.backbone.folder.name != BACKBONE_FOLDER
    )
