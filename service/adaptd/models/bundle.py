"""A model's files: the manifest, the weights that training changed, and summary statistics."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn

from adaptd.errors import UnsupportedFormat
from adaptd.models.backbone import Backbone
from adaptd.models.decision import Decision
from adaptd.models.head import Head
from adaptd.models.manifest import MANIFEST, TRAINED_WEIGHTS, Manifest
from adaptd.models.parts import Segment

_SUMMARY = "summary."


def weights_as_bytes(module: nn.Module) -> bytes:
    """In the safetensors format."""
    return _as_bytes(module.state_dict())


def write_bundle(
    folder: Path,
    manifest: Manifest,
    tail: Segment,
    decision: Decision,
    summary: Mapping[str, Tensor],
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tensors = _trained(tail, decision).state_dict()
    tensors |= {_SUMMARY + name: tensor for name, tensor in summary.items()}
    (folder / TRAINED_WEIGHTS).write_bytes(_as_bytes(tensors))
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def read_trained(folder: Path, manifest: Manifest, backbone: Backbone) -> tuple[Segment, Decision]:
    """The tail, which is empty for a frozen backbone, and all that follows it."""
    tail = backbone.load_tail(manifest.preprocessing, manifest.trainable_blocks)
    if manifest.decision is None:
        decision = Decision(Head(manifest.head, len(manifest.labels)))
    else:
        head = Head(manifest.head, manifest.decision.head_classes)
        decision = Decision.of_shape(head, manifest.decision, len(manifest.labels))
    try:
        _trained(tail, decision).load_state_dict(_read(folder, summary=False))
    except RuntimeError as error:
        raise UnsupportedFormat(
            f"This model's weights do not fit {backbone.ref.name!r} as its manifest describes it."
        ) from error
    return tail.eval(), decision.eval()


def read_summary(folder: Path) -> dict[str, Tensor]:
    """Empty in bundle format 1."""
    return _read(folder, summary=True)


def _trained(tail: Segment, decision: Decision) -> nn.Module:
    return nn.ModuleDict({"tail": tail, **dict(decision.named_children())})


def _read(folder: Path, *, summary: bool) -> dict[str, Tensor]:
    with safe_open(folder / TRAINED_WEIGHTS, "pt") as file:
        names = [name for name in file.keys() if name.startswith(_SUMMARY) == summary]  # noqa: SIM118
        return {name.removeprefix(_SUMMARY): file.get_tensor(name) for name in names}


def _as_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    return save({name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()})
