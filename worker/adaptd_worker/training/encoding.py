"""Takes items through the frozen prefix, once each, whatever dataset they arrive in."""

import copy
import hashlib
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from adaptd.catalog.hub import CONFIG, TOKENIZER
from adaptd.catalog.methods import Depth
from adaptd.models.backbone import Backbone, cut_position
from adaptd.models.bundle import weights_as_bytes
from adaptd.models.frozen import freeze, run_frozen
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import Preprocessing
from adaptd.models.parts import Segment
from adaptd.models.preprocessing import ImageReader, TextReader, make_reader
from adaptd_worker.training.feature_cache import FeatureCache
from adaptd_worker.training.items import Items

Report = Callable[[float], None]

_CHUNK_ITEMS = {"image": 64, "text": 256}
_GPU_CHUNK_FACTOR = 4


class Encoder:
    """One backbone with one preprocessing. Its weights load only if something is not cached."""

    def __init__(
        self,
        backbone: Backbone,
        preprocessing: Preprocessing,
        hardware: Hardware,
        cache: FeatureCache,
    ) -> None:
        self.backbone = backbone
        self.preprocessing = preprocessing
        self.hardware = hardware
        self.cache = cache
        identity = hashlib.sha256(f"{backbone.ref.sha256}{hardware.dtype}".encode())
        identity.update(preprocessing.model_dump_json().encode())
        for file in (backbone.folder / CONFIG, backbone.folder / TOKENIZER):
            identity.update(file.read_bytes() if file.is_file() else b"")
        self.key = identity.hexdigest()[:32]

    @cached_property
    def read(self) -> ImageReader | TextReader:
        # Stored images met the pixel limit when they were uploaded.
        return make_reader(self.preprocessing, self.backbone.folder, max_pixels=sys.maxsize)

    @cached_property
    def _parts(self) -> Segment:
        return freeze(self.backbone.load_parts(self.preprocessing), self.hardware)

    def run(self, inputs: Sequence[Tensor], start: Depth, stop: Depth) -> list[Tensor]:
        """From the cut for depth `start` to the cut for depth `stop`."""
        if start == stop:
            return list(inputs)
        parts = list(self._parts)[
            cut_position(self._parts, start) : cut_position(self._parts, stop)
        ]
        return run_frozen(Segment(parts), inputs, self.hardware)


class TunedEncoder(Encoder):
    """Continues from another encoder's cut with a trained tail, under cache keys of its own."""

    def __init__(self, plain: Encoder, tail: Segment) -> None:
        super().__init__(plain.backbone, plain.preprocessing, plain.hardware, plain.cache)
        self.key = hashlib.sha256(self.key.encode() + weights_as_bytes(tail)).hexdigest()[:32]
        self._tail = freeze(copy.deepcopy(tail), self.hardware)

    def run(self, inputs: Sequence[Tensor], start: Depth, stop: Depth) -> list[Tensor]:
        return run_frozen(self._tail, inputs, self.hardware)


@dataclass(frozen=True)
class Encoded:
    """Items at the cut for `depth`: pooled features at 0, the backbone's own input at "all"."""

    encoder: Encoder
    items: Items
    depth: Depth
    earlier: "Encoded | None" = None  # the same items at an earlier cut, to continue from

    def get(self, rows: Sequence[int]) -> list[Tensor]:
        """From the cache; what it lacks or has dropped is computed again."""
        return self._complete(rows, *self._look_up(rows))

    def chunks(self, report: Report) -> Iterator[tuple[Sequence[int], list[Tensor]]]:
        """Every row, reading the next chunk while this one is computed."""
        chunks = self._plan_chunks()
        with ThreadPoolExecutor(1, "reader") as reader:
            coming = reader.submit(self._look_up, chunks[0])
            for done, rows in enumerate(chunks, 1):
                found = coming.result()
                if done < len(chunks):
                    coming = reader.submit(self._look_up, chunks[done])
                yield rows, self._complete(rows, *found)
                report(done / len(chunks))

    def fill_cache(self, report: Report) -> None:
        if not all(self._key(row) in self.encoder.cache for row in range(len(self.items))):
            for _ in self.chunks(report):
                pass

    def pooled(self, tail: Segment, report: Report) -> Tensor:
        """float32 [items, width], after a frozen `tail`, which is empty at depth 0."""
        matrix = None
        for rows, at_cut in self.chunks(report):
            features = torch.stack(run_frozen(tail, at_cut, self.encoder.hardware)).float()
            if matrix is None:
                matrix = features.new_empty(len(self.items), features.shape[1])
            matrix[list(rows)] = features
        assert matrix is not None
        return matrix

    def _plan_chunks(self) -> list[Sequence[int]]:
        modality, rows = self.encoder.preprocessing.modality, list(range(len(self.items)))
        if modality == "text":
            # Texts of about one length end up in one chunk, which leaves little to pad.
            rows.sort(key=lambda row: -self.items.size(row))
        size = _CHUNK_ITEMS[modality] * (1 if self.encoder.hardware.is_cpu else _GPU_CHUNK_FACTOR)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _key(self, row: int) -> str:
        return f"{self.encoder.key}/{self.depth}/{self.items.digests[row][:32]}"

    def _look_up(self, rows: Sequence[int]) -> tuple[list[Tensor | None], list[Tensor]]:
        """What is cached, and the inputs for what is not."""
        cached = [self.encoder.cache.get(self._key(row)) for row in rows]
        missing = [row for row, value in zip(rows, cached, strict=True) if value is None]
        if not missing:
            return cached, []
        if self.earlier:
            return cached, self.earlier.get(missing)
        return cached, self.encoder.read(self.items.contents(missing))

    def _complete(
        self, rows: Sequence[int], cached: list[Tensor | None], inputs: list[Tensor]
    ) -> list[Tensor]:
        fresh = []
        if inputs:
            fresh = self.encoder.run(
                inputs, self.earlier.depth if self.earlier else "all", self.depth
            )
            keys = [
                self._key(row) for row, value in zip(rows, cached, strict=True) if value is None
            ]
            self.encoder.cache.put(keys, fresh)
        remaining = iter(fresh)
        return [next(remaining) if value is None else value for value in cached]
