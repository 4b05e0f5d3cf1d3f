"""The attention that transformers backbones use here."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AttentionInterface

ATTENTION = "adaptd"
_UNPADDED = "attends_without_padding"


def attend_without_padding(module: nn.Module) -> None:
    """Padding changes the order of sums, and int8's rounding would magnify the difference."""
    vars(module)[_UNPADDED] = True


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    *,
    scaling: float,
    dropout: float = 0.0,
    **_: Any,
) -> tuple[Tensor, None]:
    """[items, heads, tokens, width] → [items, tokens, heads, width]; `mask` marks real keys."""
    if query.is_cpu and query.dtype == torch.bfloat16:
        # torch's fused CPU kernel leaves the bf16 instructions unused without AMX.
        scores = (query * scaling).contiguous() @ key.contiguous().mT
        if mask is not None:
            scores += torch.where(mask, 0.0, -torch.inf).to(scores.dtype)
        mixed = F.dropout(scores.softmax(-1), dropout, dropout > 0) @ value.contiguous()
    elif mask is not None and _UNPADDED in vars(module):
        mixed = torch.zeros_like(query)
        for item, length in enumerate(mask.flatten(1).sum(1).tolist()):
            real = slice(item, item + 1), slice(None), slice(length)
            mixed[real] = F.scaled_dot_product_attention(
                query[real], key[real], value[real], scale=scaling
            )
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, mask, dropout, scale=scaling)
    return mixed.transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION, _attend)
