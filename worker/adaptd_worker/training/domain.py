"""A dataset as a method sees it: batches to train on, at whatever depth the job has."""

import copy

import torch
from torch import Tensor

from adaptd.models.batch import Batch
from adaptd.models.frozen import freeze
from adaptd.models.head import Output
from adaptd.models.manifest import ImagePreprocessing
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.training.augmentation import View, random_crop
from adaptd_worker.training.network import Network

_ITEMS_AT_ONCE = 32


class Domain:
    """`frozen` are the pooled features before training; `uncropped` is there when augmenting."""

    def __init__(self, frozen: Tensor, at_cut: Encoded, uncropped: Encoded | None = None) -> None:
        self._device = at_cut.encoder.hardware.device
        self._frozen = frozen.to(self._device) if at_cut.depth == 0 else None
        self._at_cut = at_cut
        self._uncropped = uncropped

    def __len__(self) -> int:
        return len(self._at_cut.items)

    def batch(self, rows: Tensor, view: View = random_crop) -> Batch:
        """`view` applies only to a job that augments."""
        if self._frozen is not None:
            return Batch(self._frozen[rows])
        if self._uncropped is None:
            return self._plain(rows)
        preprocessing = self._at_cut.encoder.preprocessing
        assert isinstance(preprocessing, ImagePreprocessing)
        images = Batch.of(self._uncropped.get(rows.tolist()), self._device).values
        return Batch(view(images, preprocessing.size))

    @torch.no_grad()
    def evaluate(self, network: Network, rows: Tensor | None = None) -> Output:
        """The output for `rows`, or every item, unaugmented and without dropout."""
        rows = torch.arange(len(self)) if rows is None else rows
        training = network.training
        network.eval()
        if self._frozen is not None:
            pooled = self._frozen[rows]
        else:
            chunks = rows.split(_ITEMS_AT_ONCE)
            pooled = torch.cat([network.pool(self._plain(chunk)) for chunk in chunks])
        output = network.head(pooled)
        network.train(training)
        return output

    @torch.no_grad()
    def as_served(self, network: Network) -> Tensor:
        """Every item's pooled feature, on the CPU, computed just as `/predict` would."""
        if self._frozen is not None:
            return self._frozen.cpu()
        tail = freeze(copy.deepcopy(network.tail), network.hardware)
        return self._at_cut.pooled(lambda _: None, tail)

    def _plain(self, rows: Tensor) -> Batch:
        return Batch.of(self._at_cut.get(rows.tolist()), self._device)
