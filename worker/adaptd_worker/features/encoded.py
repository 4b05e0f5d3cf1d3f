"""Takes items through the frozen prefix, once each, whatever dataset they arrive in."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from adaptd.catalog.methods import Depth
from adaptd.models.decoding import read_all
from adaptd.models.encoder import Encoder
from adaptd.models.frozen import run_frozen
from adaptd.models.parts import Segment
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.items import Items
from adaptd_worker.progress.events import OnFraction

# A chunk is this many of a model's turns, so that reading it overlaps with computing the last.
_TURNS_PER_CHUNK = 4


@dataclass(frozen=True)
class Encoded:
    """Items at the cut for `depth`: pooled features at 0, the backbone's own input at "all"."""

    encoder: Encoder
    cache: FeatureCache
    items: Items
    depth: Depth = 0
    earlier: "Encoded | None" = None  # the same items at an earlier cut, to continue from
    is_kept: bool = True  # whether what has to be computed is added to the cache

    def continued(self, encoder: Encoder) -> "Encoded":
        """The pooled features that `encoder` makes of these."""
        earlier = self if self.depth else None
        return replace(self, encoder=encoder, depth=0, earlier=earlier, is_kept=True)

    def get(self, rows: Sequence[int]) -> list[Tensor]:
        """From the cache; what it lacks or has dropped is computed again."""
        return self._complete(rows, *self._look_up(rows))

    def fill_cache(self, on_fraction: OnFraction) -> None:
        if not all(self._key(row) in self.cache for row in range(len(self.items))):
            for _ in self._chunks(on_fraction):
                pass

    def pooled(self, on_fraction: OnFraction, tail: Segment | None = None) -> Tensor:
        """float32 [items, width]. At any depth but 0 that takes a frozen `tail`."""
        matrix = None
        for rows, at_cut in self._chunks(on_fraction):
            features = torch.stack(run_frozen(tail or Segment(), at_cut, self.encoder.hardware))
            if matrix is None:
                matrix = torch.empty(len(self.items), features.shape[1])
            matrix[list(rows)] = features.float()
        assert matrix is not None
        return matrix

    def _chunks(self, on_fraction: OnFraction) -> Iterator[tuple[Sequence[int], list[Tensor]]]:
        """Every row, reading the next chunk while this one is computed."""
        chunks = self._plan_chunks()
        with ThreadPoolExecutor(1, "reader") as reader:
            coming = reader.submit(self._look_up, chunks[0])
            for done, rows in enumerate(chunks, 1):
                found = coming.result()
                if done < len(chunks):
                    coming = reader.submit(self._look_up, chunks[done])
                yield rows, self._complete(rows, *found)
                on_fraction(done / len(chunks))

    def _plan_chunks(self) -> list[Sequence[int]]:
        modality, rows = self.encoder.preprocessing.modality, list(range(len(self.items)))
        if modality == "text":
            # Texts of about one length end up in one chunk, which leaves little to pad.
            rows.sort(key=lambda row: -self.items.size(row))
        size = _TURNS_PER_CHUNK * self.encoder.hardware.turn_items(modality)
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _key(self, row: int) -> str:
        return f"{self.encoder.key}/{self.depth}/{self.items.digests[row][:32]}"

    def _look_up(self, rows: Sequence[int]) -> tuple[list[Tensor | None], list[Tensor]]:
        """What is cached, and the inputs for what is not."""
        cached = [self.cache.get(self._key(row)) for row in rows]
        missing = [row for row, value in zip(rows, cached, strict=True) if value is None]
        if not missing:
            return cached, []
        if self.earlier:
            return cached, self.earlier.get(missing)
        return cached, read_all(self.encoder.read, self._content, missing)

    def _content(self, row: int) -> bytes:
        return self.items.contents([row])[0]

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
            if self.is_kept:
                self.cache.put(keys, fresh)
        remaining = iter(fresh)
        return [next(remaining) if value is None else value for value in cached]
