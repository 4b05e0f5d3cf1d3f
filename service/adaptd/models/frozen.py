"""Runs parts that no longer train, as fast as the hardware allows."""

import platform
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from transformers.activations import GELUActivation, GELUTanh

from adaptd.errors import AdaptdError
from adaptd.models.attention import attend_without_padding
from adaptd.models.batch import Batch, similar_length_groups
from adaptd.models.hardware import Hardware
from adaptd.models.int8 import Channels, Int8Linear, observe
from adaptd.models.parts import Block, Segment

# An image counts as this many tokens when batches are sized.
_TOKENS_PER_IMAGE = 256

# (linear layer, the activation that follows it) in the feed-forward modules of each family.
_FEED_FORWARD = (
    ("fc1", "activation_fn"),
    ("fc1", "act"),
    ("dense", "intermediate_act_fn"),
    ("lin1", "activation"),
)


class _PackedLinear(nn.Module):
    """A linear layer whose weights oneDNN has laid out once, rather than on every call."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, linear: nn.Linear, gelu: str | None = None) -> None:
        super().__init__()
        self.register_buffer("weight", torch.ops.mkldnn._reorder_linear_weight(linear.weight, 256))
        self.register_buffer("bias", None if linear.bias is None else linear.bias.data)
        self._then: tuple[object, ...] = ("gelu", [], gelu) if gelu else ("none", [], "")

    def forward(self, values: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(values, self.weight, self.bias, *self._then)


def freeze(parts: Segment, hardware: Hardware, probe: Tensor | None = None) -> Segment:
    """Converts parts, in place, for inference alone. With a `probe` to read, blocks become int8."""
    parts.eval().requires_grad_(False)
    parts.to(hardware.device, hardware.dtype).to(memory_format=torch.channels_last)
    for tensor in parts.parameters():
        tensor.data = tensor.data.clone()  # let go of the mapped checkpoint
    blocks = nn.ModuleList(module for module in parts.modules() if isinstance(module, Block))
    if probe is not None:
        linears = (module for module in blocks.modules() if type(module) is nn.Linear)
        blocks.apply(partial(_quantize_children, observe(parts, linears, probe)))
    elif hardware.is_cpu and _can_pack(hardware.dtype):
        blocks.apply(_pack_children)
    return parts


def _quantize_children(channels: dict[nn.Module, Channels], module: nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, nn.Linear) and child in channels:
            setattr(module, name, Int8Linear(child, channels.pop(child)))
            attend_without_padding(module)
        elif _gelu_form(child) == "tanh":
            # torch's exact form is several times faster, and differs by less than int8 rounds.
            setattr(module, name, nn.GELU())


def _can_pack(dtype: torch.dtype) -> bool:
    if platform.machine() != "x86_64" or not torch.backends.mkldnn.is_available():
        return False
    if dtype == torch.bfloat16:
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return dtype == torch.float32


def _pack_children(module: nn.Module) -> None:
    for linear_name, activation_name in _FEED_FORWARD:
        linear = getattr(module, linear_name, None)
        gelu = _gelu_form(getattr(module, activation_name, None))
        # A gated feed-forward applies its activation to half of the layer's output only.
        if type(linear) is nn.Linear and gelu and not hasattr(module, "chunk_dim"):
            setattr(module, linear_name, _PackedLinear(linear, gelu))
            setattr(module, activation_name, nn.Identity())
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, _PackedLinear(child))


def _gelu_form(activation: object) -> str | None:
    if isinstance(activation, nn.GELU):
        return activation.approximate
    if isinstance(activation, GELUTanh):
        return "tanh"
    return "none" if isinstance(activation, GELUActivation) else None


def batches_of(items: Sequence[Tensor], hardware: Hardware) -> list[list[int]]:
    """Positions of the items to run together."""
    lengths = [_TOKENS_PER_IMAGE if item.dim() == 3 else len(item) for item in items]
    return list(similar_length_groups(lengths, hardware.batch_tokens, hardware.batch_tokens // 32))


@torch.no_grad()
def run_frozen(parts: Segment, items: Sequence[Tensor], hardware: Hardware) -> list[Tensor]:
    """Each item's output, on the CPU and without padding."""
    outputs = list(items)
    if len(parts) == 0:
        return outputs
    groups = batches_of(items, hardware)
    batches = (Batch.of([items[p] for p in group], hardware.device) for group in groups)
    batch = next(batches, None)
    for group in groups:
        assert batch is not None
        computed, is_padded = parts(*batch), batch.mask is not None
        batch = next(batches, None)  # while a GPU is still at work on this one
        if hardware.dtype == torch.float16 and not computed.isfinite().all():
            raise AdaptdError(
                "This backbone overflows in fp16. Set ADAPTD_PRECISION=fp32.", code="fp16_overflow"
            )
        for position, output in zip(group, computed.cpu(), strict=True):
            has_padding = is_padded and output.dim() == 2
            outputs[position] = output[: len(items[position])] if has_padding else output
    return outputs
