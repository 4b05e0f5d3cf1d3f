"""A pretrained encoder on disk: its identity, and its weights as parts."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
import transformers
from transformers import AutoModel, SiglipVisionModel

from adaptd.catalog.backbones import Family, read_family
from adaptd.catalog.hub import CONFIG, WEIGHTS, fetch_backbone
from adaptd.catalog.methods import Depth
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import Conflict
from adaptd.models.attention import ATTENTION
from adaptd.models.manifest import BACKBONE_FOLDER, BackboneRef, ImagePreprocessing, Preprocessing
from adaptd.models.parts import Segment, take_apart

# Loading one tower of a checkpoint is routine here, and transformers would report it at length.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@dataclass(frozen=True)
class Backbone:
    ref: BackboneRef
    folder: Path
    family: Family

    @classmethod
    def fetch(cls, name: str, options: RuntimeSettings, revision: str | None = None) -> "Backbone":
        folder = fetch_backbone(name, options, revision=revision)
        commit = folder.name if options.backbone_dir is None else None
        ref = BackboneRef(name=name, revision=commit, sha256=_digest(folder / WEIGHTS))
        return cls(ref, folder, read_family(name, folder))

    @classmethod
    def of_bundle(
        cls,
        ref: BackboneRef,
        bundle: Path,
        options: RuntimeSettings,
        subfolder: str = BACKBONE_FOLDER,
    ) -> "Backbone":
        """The very weights that a model was trained on: its own copy, or else the hub's."""
        folder = bundle / subfolder
        if not folder.is_dir():
            folder = fetch_backbone(ref.name, options, revision=ref.revision)
        if _digest(folder / WEIGHTS) != ref.sha256:
            raise Conflict(
                f"The weights of {ref.name!r} are not those that this model was trained on.",
                code="backbone_changed",
            )
        return cls(ref, folder, read_family(ref.name, folder))

    def load_parts(self, preprocessing: Preprocessing, *, with_mean_token: bool = False) -> Segment:
        """A fresh fp32 copy, on the CPU and in evaluation mode."""
        model = self._load_timm(preprocessing) if self.family.is_timm else self._load_transformers()
        return take_apart(model, self.family, preprocessing, with_mean_token).eval()

    def load_tail(self, preprocessing: Preprocessing, depth: Depth) -> Segment:
        """The parts that train at `depth`."""
        parts = self.load_parts(preprocessing) if depth else Segment()
        return split_at(parts, depth)[1]

    def _load_timm(self, preprocessing: Preprocessing) -> torch.nn.Module:
        config = json.loads((self.folder / CONFIG).read_bytes())
        arguments: dict[str, Any] = {}
        if isinstance(preprocessing, ImagePreprocessing) and config["pretrained_cfg"].get(
            "fixed_input_size"
        ):
            arguments["img_size"] = preprocessing.size
        # Only named values are taken from the configuration, so it cannot point at other files.
        weights = {"file": str(self.folder / WEIGHTS), "custom_load": False}
        return timm.create_model(
            config["architecture"],
            pretrained=True,
            pretrained_cfg_overlay=weights | {"num_classes": config["num_classes"]},
            num_classes=0,
            global_pool=config.get("global_pool"),
            **arguments,
        )

    def _load_transformers(self) -> torch.nn.Module:
        loader: Any = SiglipVisionModel if self.family == Family.SIGLIP else AutoModel
        return loader.from_pretrained(
            self.folder,
            dtype=torch.float32,
            attn_implementation=ATTENTION if self.family.has_blocks else "eager",
            use_safetensors=True,
            trust_remote_code=False,
            use_kernels=False,  # on CUDA it would fetch code from the hub and run it
        )


def split_at(parts: Segment, depth: Depth) -> tuple[Segment, Segment]:
    """The frozen prefix and the tail. The top trains with the last blocks, the stem with all."""
    frozen = 0 if depth == "all" else max(1, len(parts) - 1 - depth) if depth else len(parts)
    return Segment(list(parts)[:frozen]), Segment(list(parts)[frozen:])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
