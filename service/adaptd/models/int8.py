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
_ONE_BY_ONE = ([1, 1], [0, 0], [1, 1], 1)  # a convolution's stride, padding, dilation and groups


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
    """Runs as a 1×1 convolution over the tokens.

    On AVX2, oneDNN's matrix product lays its weights out anew in every call, and leaves cores idle
    on a few hundred tokens. Its convolution does neither, and gives the same sums.
    """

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
        kernels, usual_shape = levels.to(torch.int8)[..., None, None], [1, len(smoothing), 256, 1]
        buffers = {
            "weight": torch.ops.onednn.qconv_prepack(
                kernels, steps, 1.0, 0, *_ONE_BY_ONE, usual_shape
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
        column = levels.view(1, -1, 1, levels.shape[-1]).permute(0, 3, 1, 2)
        product = torch.ops.onednn.qconv_pointwise(
            column, 1.0, 0, *weight, None, *_ONE_BY_ONE, 1.0, 0, torch.float32, "none", [], ""
        )
        product = product.permute(0, 2, 3, 1).reshape(*values.shape[:-1], -1)
        # smooth ≈ lowest + step × levels
        return torch.addcmul(self.bias, product, step, out=product).addcmul_(
            lowest, self.weight_sums
        )


def _floored(sizes: Tensor, share_of_mean: float) -> Tensor:
    return _positive(sizes + share_of_mean * sizes.mean())


def _positive(divisors: Tensor) -> Tensor:
    return divisors.clamp(min=1e-12)
