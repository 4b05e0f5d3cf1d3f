"""Items of different lengths as one padded tensor."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class Batch(NamedTuple):
    values: Tensor
    mask: Tensor | None = None  # [items, tokens], true on real tokens; None when nothing is padded

    @classmethod
    def of(cls, items: Sequence[Tensor], device: torch.device) -> "Batch":
        return cls.collate(items).to(device)

    @classmethod
    def collate(cls, items: Sequence[Tensor]) -> "Batch":
        lengths = torch.tensor([len(item) for item in items])
        if lengths.min() == lengths.max():
            return cls(torch.stack(list(items)))
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        return cls(pad_sequence(list(items), batch_first=True), mask)

    def pinned_for(self, device: torch.device) -> "Batch":
        return Batch(*(_pinned_for(part, device) for part in self if part is not None))

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(send(part, device) for part in self if part is not None))


def send(values: Tensor, device: torch.device) -> Tensor:
    """Copies to the device without waiting for the work that it has queued."""
    return _pinned_for(values, device).to(device, non_blocking=values.is_cpu)


def _pinned_for(values: Tensor, device: torch.device) -> Tensor:
    return values.pin_memory() if device.type == "cuda" and values.is_cpu else values


def similar_length_groups(
    lengths: Sequence[int], max_tokens: int, max_padding: int
) -> Iterator[list[int]]:
    """Positions, longest first, in groups of bounded size that need little padding."""
    group: list[int] = []
    padding = 0
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        if group:
            longest = lengths[group[0]]
            padding += longest - lengths[position]
            if longest * (len(group) + 1) > max_tokens or padding > max_padding:
                yield group
                group, padding = [], 0
        group.append(position)
    if group:
        yield group
