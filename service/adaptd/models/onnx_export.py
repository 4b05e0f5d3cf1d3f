"""A model as one fp32 ONNX graph, with what is needed to feed it and read it."""

import json
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.export import Dim

from adaptd.catalog.hub import TOKENIZER
from adaptd.models.backbone import Backbone, split_at
from adaptd.models.bundle import read_trained
from adaptd.models.companion import Joined, companion_parts
from adaptd.models.decision import Decision
from adaptd.models.manifest import BACKBONE_FOLDER, COMPANION_FOLDER, ImagePreprocessing, Manifest
from adaptd.models.parts import Segment


class _Graph(nn.Module):
    def __init__(self, parts: Segment, decision: Decision) -> None:
        super().__init__()
        self.parts, self.decision = parts, decision

    def forward(self, values: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        if mask is None:  # images come as Pillow and OpenCV hold them, with channels last
            decided = self.decision(self.parts(values.permute(0, 3, 1, 2)))
        else:
            decided = self.decision(self.parts(values, mask > 0))
        return decided.probabilities, decided.label, decided.confidence, decided.unknown


def write_onnx(
    bundle: Path, manifest: Manifest, backbones: Mapping[str, Backbone], archive: Path
) -> None:
    """One thread at a time: torch's tracer keeps its state in the process."""
    backbone = backbones[BACKBONE_FOLDER]
    tail, decision = read_trained(bundle, manifest, backbone)
    prefix, _ = split_at(backbone.load_parts(manifest.preprocessing), manifest.trainable_blocks)
    parts = Segment([*prefix, *tail])
    if companion := manifest.companion:
        second = companion_parts(backbones[COMPANION_FOLDER], companion.preprocessing)
        parts = Segment([Joined(parts, second, companion.scale)])
    graph = _Graph(parts, decision).eval()
    if isinstance(manifest.preprocessing, ImagePreprocessing):
        size = manifest.preprocessing.size
        inputs = {"pixels": torch.zeros(2, size, size, 3, dtype=torch.uint8)}
        free_axes = {0: Dim.DYNAMIC}
    else:
        inputs = {name: torch.full((2, 7), 5) for name in ("input_ids", "attention_mask")}
        free_axes = {0: Dim.DYNAMIC, 1: Dim.DYNAMIC}
    program = torch.onnx.export(
        graph,
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=["probabilities", "label", "confidence", "unknown"],
        dynamic_shapes=[free_axes] * len(inputs),
        verbose=False,
    )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, which hold this machine's paths
    with (
        tempfile.TemporaryDirectory(dir=archive.parent) as folder,
        zipfile.ZipFile(archive, "w", strict_timestamps=False) as zipped,
    ):
        program.save(Path(folder) / "model.onnx")
        for file in Path(folder).iterdir():
            zipped.write(file, file.name)
        zipped.writestr("labels.json", json.dumps(manifest.labels, ensure_ascii=False))
        zipped.writestr("preprocessing.json", manifest.preprocessing.model_dump_json(indent=2))
        if manifest.modality == "text":
            zipped.write(backbone.folder / TOKENIZER, TOKENIZER)
