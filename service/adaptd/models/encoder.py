"""Items in, features out, alike for jobs and for `/predict`."""

import copy
import hashlib
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from torch import Tensor

from adaptd.catalog.hub import CONFIG, TOKENIZER
from adaptd.catalog.methods import Depth
from adaptd.config.runtime import RuntimeSettings
from adaptd.models.backbone import Backbone, split_at
from adaptd.models.bundle import weights_as_bytes
from adaptd.models.companion import companion_parts
from adaptd.models.frozen import freeze, run_frozen
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import COMPANION_FOLDER, ImagePreprocessing, Manifest, Preprocessing
from adaptd.models.parts import Segment
from adaptd.models.preprocessing import ImageReader, TextReader, make_reader


class Encoder:
    """One frozen backbone with one preprocessing. Its weights load when they are first needed.

    Stored images met the pixel limit when they were uploaded, so a job sets no `max_pixels`.
    """

    def __init__(
        self,
        backbone: Backbone,
        preprocessing: Preprocessing,
        hardware: Hardware,
        max_pixels: int = sys.maxsize,
    ) -> None:
        self.backbone = backbone
        self.preprocessing = preprocessing
        self.hardware = hardware
        self._max_pixels = max_pixels

    @cached_property
    def key(self) -> str:
        """Equal for encoders that give equal features."""
        identity = hashlib.sha256(f"{self.backbone.ref.sha256}{self.hardware.dtype}".encode())
        identity.update(self.preprocessing.model_dump_json().encode())
        for file in (self.backbone.folder / CONFIG, self.backbone.folder / TOKENIZER):
            identity.update(file.read_bytes() if file.is_file() else b"")
        return identity.hexdigest()[:32]

    @cached_property
    def read(self) -> ImageReader | TextReader:
        return make_reader(self.preprocessing, self.backbone.folder, self._max_pixels)

    @cached_property
    def parts(self) -> Segment:
        return freeze(self.backbone.load_parts(self.preprocessing), self.hardware)

    def run(self, inputs: Sequence[Tensor], start: Depth, stop: Depth) -> list[Tensor]:
        """From the cut for depth `start` to the cut for depth `stop`."""
        if start == stop:
            return list(inputs)
        done, wanted = (split_at(self.parts, depth)[0] for depth in (start, stop))
        return run_frozen(Segment(list(wanted)[len(done) :]), inputs, self.hardware)


class TunedEncoder(Encoder):
    """Continues from another encoder's cut with a trained tail, under a key of its own."""

    def __init__(self, plain: Encoder, tail: Segment) -> None:
        super().__init__(plain.backbone, plain.preprocessing, plain.hardware)
        self._tail = tail
        self.key = hashlib.sha256(plain.key.encode() + weights_as_bytes(tail)).hexdigest()[:32]

    @cached_property
    def parts(self) -> Segment:
        return freeze(copy.deepcopy(self._tail), self.hardware)

    def run(self, inputs: Sequence[Tensor], start: Depth, stop: Depth) -> list[Tensor]:
        return run_frozen(self.parts, inputs, self.hardware)


class CompanionEncoder(Encoder):
    """A second image backbone, on the pixels that `first` reads."""

    def __init__(self, first: Encoder, backbone: Backbone, preprocessing: ImagePreprocessing):
        super().__init__(backbone, preprocessing, first.hardware)
        self.read = first.read
        both = f"{self.key}{first.preprocessing.model_dump_json()}"
        self.key = hashlib.sha256(both.encode()).hexdigest()[:32]

    @cached_property
    def parts(self) -> Segment:
        assert isinstance(self.preprocessing, ImagePreprocessing)
        return freeze(companion_parts(self.backbone, self.preprocessing), self.hardware)


def open_encoder(bundle: Path, manifest: Manifest, options: RuntimeSettings) -> Encoder:
    """The one that a stored model reads first."""
    backbone = Backbone.of_bundle(manifest.backbone, bundle, options)
    return Encoder(backbone, manifest.preprocessing, Hardware.set_up(options), options.max_pixels)


def open_companion(
    bundle: Path, manifest: Manifest, first: Encoder, options: RuntimeSettings
) -> Encoder | None:
    if (companion := manifest.companion) is None:
        return None
    backbone = Backbone.of_bundle(companion.backbone, bundle, options, COMPANION_FOLDER)
    return CompanionEncoder(first, backbone, companion.preprocessing)
