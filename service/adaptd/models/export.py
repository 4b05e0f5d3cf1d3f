"""Models out of the service, and into it."""

import io
from pathlib import Path
from typing import BinaryIO, Literal

from PIL import Image

from adaptd.catalog.hub import WEIGHTS
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import AdaptdError, InvalidInput
from adaptd.models.archive import pack_bundle, unpack_bundle
from adaptd.models.backbone import Backbone
from adaptd.models.classifier import Classifier
from adaptd.models.manifest import Manifest, read_manifest
from adaptd.models.onnx_export import write_onnx


def export_model(
    bundle: Path, format: Literal["bundle", "onnx"], archive: Path, options: RuntimeSettings
) -> None:
    manifest = read_manifest(bundle)
    backbones = {
        subfolder: Backbone.of_bundle(ref, bundle, options, subfolder)
        for subfolder, ref in manifest.backbones.items()
    }
    if format == "bundle":
        pack_bundle(bundle, {name: each.folder for name, each in backbones.items()}, archive)
    else:
        write_onnx(bundle, manifest, backbones, archive)


def import_bundle(archive: BinaryIO, folder: Path, max_bytes: int) -> Manifest:
    """Unpacks an exported bundle, and accepts it only if it predicts."""
    unpack_bundle(archive, folder, max_bytes)
    try:
        for subfolder in read_manifest(folder).backbones:
            (folder / subfolder / WEIGHTS).stat()  # or loading would turn to the hub
        classifier = Classifier.load(folder, RuntimeSettings(device="cpu"))
        classifier.predict([b"text" if classifier.manifest.modality == "text" else _blank_image()])
    except InvalidInput:
        raise
    except Exception as error:
        cause = error.detail if isinstance(error, AdaptdError) else type(error).__name__
        raise InvalidInput(f"The bundle is damaged ({cause}). Export it again.") from error
    return classifier.manifest


def _blank_image() -> bytes:
    encoded = io.BytesIO()
    Image.new("RGB", (32, 32)).save(encoded, "PNG")
    return encoded.getvalue()
