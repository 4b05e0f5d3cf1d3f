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
from adaptd.models import int8, probes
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
        self.hardware = hardware if backbone.family.has_transformer_blocks else hardware.in_float()
        self._max_pixels = max_pixels

    @cached_property
    def key(self) -> str:
        """Equal for encoders that give equal features."""
        identity = hashlib.sha256(f"{self.backbone.ref.sha256}{self.hardware.dtype}".encode())
        identity.update(int8.VERSION.encode() if self.hardware.is_int8 else b"")
        identity.update(self.preprocessing.model_dump_json().encode())
        for file in (self.backbone.folder / CONFIG, self.backbone.folder / TOKENIZER):
            identity.update(file.read_bytes() if file.is_file() else b"")
        return identity.hexdigest()[:32]

    @cached_property
    def read(self) -> ImageReader | TextReader:
        return make_reader(self.preprocessing, self.backbone.folder, self._max_pixels)

    @cached_property
    def parts(self) -> Segment:
        return freeze(self.backbone.load_parts(self.preprocessing), self.hardware, self._probe())

    def freeze_tail(self, tail: Segment) -> Segment:
        """Converts trained parts, in place, to run after this encoder's first ones."""
        probe = self._probe() if len(tail) else None
        if probe is not None:
            [probe] = run_frozen(Segment(list(self.parts)[: -len(tail)]), [probe], self.hardware)
        return freeze(tail, self.hardware, probe)

    def _probe(self) -> Tensor | None:
        if not self.hardware.is_int8:
            return None
        if isinstance(self.preprocessing, ImagePreprocessing):
            return probes.image(self.preprocessing.size)
        return self.read([probes.TEXT])[0]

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
        self._plain, self._tail = plain, tail
        self.key = hashlib.sha256(plain.key.encode() + weights_as_bytes(tail)).hexdigest()[:32]

    @cached_property
    def parts(self) -> Segment:
        return self._plain.freeze_tail(copy.deepcopy(self._tail))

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
        parts = companion_parts(self.backbone, self.preprocessing)
        return freeze(parts, self.hardware, self._probe())


def open_encoder(bundle: Path, manifest: Manifest, options: RuntimeSettings) -> Encoder:
    """The one that a stored model reads first."""
    backbone = Backbone.of_bundle(manifest.backbone, bundle, options)
    hardware = Hardware.for_model(options, manifest.precision)
    return Encoder(backbone, manifest.preprocessing, hardware, options.max_pixels)


def open_companion(
    bundle: Path, manifest: Manifest, first: Encoder, options: RuntimeSettings
) -> Encoder | None:
    if (companion := manifest.companion) is None:
        return None
    backbone = Backbone.of_bundle(companion.backbone, bundle, options, COMPANION_FOLDER)
    return CompanionEncoder(first, backbone, companion.preprocessing)
