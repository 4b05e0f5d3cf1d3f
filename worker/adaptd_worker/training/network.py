"""The part of a model that trains: tail and head."""

import torch
from torch import Tensor, nn

from adaptd.models.batch import Batch, similar_length_groups
from adaptd.models.hardware import Hardware
from adaptd.models.head import Head, Output
from adaptd.models.parts import Segment
from adaptd_worker.training.class_row import ClassRow


class Network(nn.Module):
    """Mixed precision stops at the pooled feature: heads and losses are always fp32."""

    def __init__(self, tail: Segment, head: Head, hardware: Hardware) -> None:
        super().__init__()
        self.tail, self.head, self.hardware = tail, head, hardware
        self.class_row = ClassRow.of(tail)
        self.to(hardware.device).to(memory_format=torch.channels_last)

    def forward(self, batch: Batch) -> Output:
        return self.head(self.pool(batch))

    def together(self, *batches: Batch) -> list[Output]:
        """Each batch's output from one pass, so that batch norm treats them as one."""
        if batches[0].values.dim() == 4:
            pooled = self.pool(Batch(torch.cat([batch.values for batch in batches])))
        else:
            # Only a CNN has batch norm in its tail, and texts differ in length.
            pooled = torch.cat([self.pool(batch) for batch in batches])
        sizes = [len(batch.values) for batch in batches]
        parts = (values.split(sizes) for values in self.head(pooled))
        return [Output(*values) for values in zip(*parts, strict=True)]

    def pool(self, batch: Batch) -> Tensor:
        with self.hardware.autocast():
            if self.class_row is not None:
                return self.class_row.pool(batch.values).float()
            if batch.mask is None or not self.hardware.is_cpu:
                return self.tail(*batch).float()
            return self._pool_by_length(batch.values, batch.mask).float()

    def _pool_by_length(self, values: Tensor, mask: Tensor) -> Tensor:
        """A random batch of texts is mostly padding, and a CPU pays for every token of it."""
        lengths = mask.sum(1).tolist()
        groups = list(similar_length_groups(lengths, values.numel(), max_padding=128))
        pooled = [
            self.tail(values[group, : lengths[group[0]]], mask[group, : lengths[group[0]]])
            for group in groups
        ]
        order = torch.tensor([position for group in groups for position in group])
        return torch.cat(pooled)[order.argsort()]
