"""Linear layers in 8-bit integers, for CPUs without bf16.

Each token is rounded on a scale of its own, so an item's features owe nothing to its batch. A few
channels are far larger than the rest, and would set that scale. As in SmoothQuant (Xiao et al.,
2023) part of their size moves into the weights, by how large they are on a fixed probe.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import NamedTuple

import torch
from torch import Tensor, nn

# In the cache's keys. Change it with anything here or in the probes that changes a feature.
VERSION = "int8-1"
# Without VNNI, pairs of products are summed in 16 bits, which 8-bit weights would overflow.
# Every CPU keeps to 7 bits, so that all of them make the same features.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 255


class Channels(NamedTuple):
    """Of a layer's input, over the probe's tokens."""

    mean: Tensor
    deviation: Tensor


@torch.no_grad()
def observe(
    parts: nn.Module, layers: Iterable[nn.Module], probe: Tensor
) -> dict[nn.Module, Channels]:
    """What each of the layers reads as `parts` run on one item."""
    seen = {}

    def note(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        tokens = inputs[0].reshape(-1, inputs[0].shape[-1])
        mean = tokens.mean(0)
        seen[layer] = Channels(mean, (tokens - mean).square_().mean(0).sqrt())

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(note))
        parts(probe[None])
    return seen


class Int8Linear(nn.Module):
    weight: Tensor
    weight_steps: Tensor
    weight_zeros: Tensor
    weight_sums: Tensor
    bias: Tensor
    gain: Tensor
    offset: Tensor

    def __init__(self, linear: nn.Linear, channels: Channels) -> None:
        super().__init__()
        weight = linear.weight.data
        # The floors matter: a channel that the probe leaves quiet may be loud on another item.
        column_sizes = weight.square().sum(0).sqrt()
        smoothing = (_floored(channels.deviation, 1) / _floored(column_sizes, 0.5)).sqrt()
        bias = weight @ channels.mean + (0 if linear.bias is None else linear.bias.data)
        weight = weight * smoothing
        steps = _positive(weight.abs().amax(1) / _LARGEST_WEIGHT)
        levels = weight.div_(steps[:, None]).round_()
        buffers = {
            "weight": torch.ops.onednn.qlinear_prepack(
                levels.to(torch.int8), [256, len(smoothing)]
            ),
            "weight_steps": steps,
            "weight_zeros": torch.zeros(len(steps), dtype=torch.int64),
            "weight_sums": levels.sum(1) * steps,
            "bias": bias,
            "gain": 1 / smoothing,
            "offset": -channels.mean / smoothing,
        }
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer)

    def forward(self, values: Tensor) -> Tensor:
        smooth = torch.addcmul(self.offset, values, self.gain).contiguous()
        lowest = smooth.amin(-1, keepdim=True)
        step = _positive((smooth.amax(-1, keepdim=True) - lowest) / _LARGEST_INPUT)
        # Casts round down. torch's cast from float straight to uint8 is several times slower.
        levels = smooth.sub_(lowest - step / 2).div_(step).to(torch.int16).to(torch.uint8)
        weight = (self.weight, self.weight_steps, self.weight_zeros)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        # smooth ≈ lowest + step × levels
        return torch.addcmul(self.bias, product, step, out=product).addcmul_(
            lowest, self.weight_sums
        )


def _floored(sizes: Tensor, share_of_mean: float) -> Tensor:
    return _positive(sizes + share_of_mean * sizes.mean())


def _positive(divisors: Tensor) -> Tensor:
    return divisors.clamp(min=1e-12)
