"""A model's files: the manifest, and the weights that training changed."""

from pathlib import Path

from safetensors.torch import load_file, save
from torch import nn

from adaptd.errors import UnsupportedFormat
from adaptd.models.backbone import Backbone
from adaptd.models.head import Head
from adaptd.models.manifest import MANIFEST, TRAINED_WEIGHTS, Manifest
from adaptd.models.parts import Segment


def weights_as_bytes(module: nn.Module) -> bytes:
    """In the safetensors format."""
    state = module.state_dict()
    return save({name: tensor.cpu().contiguous().clone() for name, tensor in state.items()})


def write_bundle(folder: Path, manifest: Manifest, tail: Segment, head: Head) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    trained = nn.ModuleDict({"tail": tail, "head": head})
    (folder / TRAINED_WEIGHTS).write_bytes(weights_as_bytes(trained))
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def read_trained(folder: Path, manifest: Manifest, backbone: Backbone) -> tuple[Segment, Head]:
    """The tail, which is empty for a frozen backbone, and the head."""
    tail = backbone.load_tail(manifest.preprocessing, manifest.trainable_blocks)
    head = Head(manifest.head, len(manifest.labels))
    try:
        trained = nn.ModuleDict({"tail": tail, "head": head})
        trained.load_state_dict(load_file(folder / TRAINED_WEIGHTS))
    except RuntimeError as error:
        raise UnsupportedFormat(
            f"This model's weights do not fit {backbone.ref.name!r} as its manifest describes it."
        ) from error
    return tail.eval(), head.eval()
