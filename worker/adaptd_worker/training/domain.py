"""A dataset as a method sees it: batches to train on, at whatever depth the job has."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor

from adaptd.models.batch import Batch, send
from adaptd.models.head import Output
from adaptd.models.manifest import ImagePreprocessing
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.training.augmentation import View, random_crop
from adaptd_worker.training.network import Network
from adaptd_worker.training.prefetch import Prefetcher

_ITEMS_AT_ONCE = 32


def sample_tokens(batch: Batch, count: int) -> Batch:
    """Each text's first token and a random choice of the rest, at most `count` in all.

    Past the frozen blocks a token knows its place and its context, so a sample of them says
    nearly what the text does, for a fraction of the arithmetic.
    """
    values, mask = batch
    priority = torch.rand(values.shape[:2], device=values.device)
    priority[:, 0] = 1
    if mask is not None:
        priority.masked_fill_(~mask, -1)
    kept = priority.topk(min(count, values.shape[1])).indices
    values = values.take_along_dim(kept[..., None], 1)
    return Batch(values, None if mask is None else mask.gather(1, kept))


class Domain(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def prefetch(self, rows: Tensor) -> None:
        """Says which rows `batch` will be asked for after this step."""

    @abstractmethod
    def batch(self, rows: Tensor, view: View = random_crop) -> Batch:
        """`view` applies only to a job that augments."""

    @torch.no_grad()
    def evaluate(self, network: Network, rows: Tensor | None = None) -> Output:
        """The output for `rows`, or every item, unaugmented and without dropout."""
        rows = torch.arange(len(self)) if rows is None else rows
        training = network.training
        network.eval()
        output = network.head(self._pool(network, rows))
        network.train(training)
        return output

    @abstractmethod
    def as_served(self, network: Network) -> Tensor:
        """Every item's pooled feature, on the CPU, computed just as `/predict` would."""

    @abstractmethod
    def _pool(self, network: Network, rows: Tensor) -> Tensor: ...


class PooledDomain(Domain):
    """Pooled features, on which only a head trains."""

    def __init__(self, pooled: Tensor, device: torch.device) -> None:
        self._pooled, self._device = pooled.to(device), device

    def __len__(self) -> int:
        return len(self._pooled)

    def prefetch(self, rows: Tensor) -> None:
        """They are on the device already."""

    def batch(self, rows: Tensor, view: View = random_crop) -> Batch:
        return Batch(self._pooled[send(rows, self._device)])

    def as_served(self, network: Network) -> Tensor:
        return self._pooled.cpu()

    def _pool(self, network: Network, rows: Tensor) -> Tensor:
        return self._pooled[rows]


class DomainAtCut(Domain):
    """Items on which blocks train too. `uncropped` is there when augmenting."""

    def __init__(
        self, at_cut: Encoded, uncropped: Encoded | None = None, tokens_per_text: int | None = None
    ) -> None:
        self._at_cut, self._tokens_per_text = at_cut, tokens_per_text
        self._plain = Prefetcher(at_cut)
        self._uncropped = None if uncropped is None else Prefetcher(uncropped)

    def __len__(self) -> int:
        return len(self._at_cut.items)

    def prefetch(self, rows: Tensor) -> None:
        (self._uncropped or self._plain).prefetch(rows)

    def batch(self, rows: Tensor, view: View = random_crop) -> Batch:
        if self._uncropped is None:
            batch = self._plain.get(rows)
            return sample_tokens(batch, self._tokens_per_text) if self._tokens_per_text else batch
        preprocessing = self._at_cut.encoder.preprocessing
        assert isinstance(preprocessing, ImagePreprocessing)
        return Batch(view(self._uncropped.get(rows).values, preprocessing.size))

    @torch.no_grad()
    def as_served(self, network: Network) -> Tensor:
        tail = self._at_cut.encoder.freeze_tail(copy.deepcopy(network.tail))
        return self._at_cut.pooled(lambda _: None, tail)

    def _pool(self, network: Network, rows: Tensor) -> Tensor:
        return torch.cat([network.pool(batch) for batch in self._in_order(rows)])

    def _in_order(self, rows: Tensor) -> Iterator[Batch]:
        chunks = rows.split(_ITEMS_AT_ONCE)
        for following, chunk in enumerate(chunks, 1):
            if following < len(chunks):
                self._plain.prefetch(chunks[following])
            yield self._plain.get(chunk)
