"""Runs a vision transformer's last block for the class token alone.

Nothing reads that block's other rows. With one query an item, the key and value projections can
also be applied to the query and to the mixed token instead of to every token, which leaves a small
fraction of the block's arithmetic and changes no result.
"""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from timm.layers import Attention
from timm.models.vision_transformer import Block as TimmBlock
from torch import Tensor, nn

from adaptd.models.parts import FirstToken, Segment


@dataclass(frozen=True)
class ClassRow:
    tail: Segment
    norm: nn.Module  # the last block's, before its attention
    attention: Any

    @classmethod
    def of(cls, tail: Segment) -> "ClassRow | None":
        """None unless the tail ends in a plain pre-norm block and reads its class token."""
        if len(tail) < 2 or not _reads_first_token(tail[-1]):
            return None
        block: Any = getattr(tail[-2], "inner", None)
        if type(block) is TimmBlock:
            attention = block.attn
            plain = type(attention) is Attention and attention.gate is None
            plain = plain and type(attention.q_norm) is nn.Identity
            return cls(tail, block.norm1, attention) if plain else None
        if hasattr(getattr(block, "attention", None), "o_proj"):
            return cls(
                tail, getattr(block, "norm1", None) or block.layernorm_before, block.attention
            )
        return None

    def pool(self, values: Tensor) -> Tensor:
        """What the whole tail gives."""
        tokens = Segment(list(self.tail)[:-2])(values)
        context = self.norm(tokens)
        return self.finish(tokens, self.attend(context, context))

    def attend(self, asking: Tensor, context: Tensor) -> Tensor:
        """What the class token of `asking` reads from `context`, both normed: [items, 1, width]."""
        (query, query_bias), (key, _), (value, value_bias) = self._projections()
        per_head = (-1, self.attention.head_dim)
        queries = F.linear(asking[:, 0], query, query_bias).unflatten(1, per_head)
        # The key's bias adds one number to all of a query's scores, which softmax ignores.
        probes = torch.einsum("ihc,hcw->ihw", queries, key.unflatten(0, per_head))
        weights = (probes * self.attention.head_dim**-0.5 @ context.mT).softmax(-1)
        read = torch.einsum("ihw,hcw->ihc", weights @ context, value.unflatten(0, per_head))
        read = read.flatten(1)[:, None]
        return read if value_bias is None else read + value_bias

    def finish(self, tokens: Tensor, read: Tensor) -> Tensor:
        """The rest of the block and the top, with `read` in place of the block's own attention."""
        after_mixing = getattr(self.attention, "o_proj", None) or self.attention.norm
        with after_mixing.register_forward_pre_hook(lambda *_: read):
            return Segment(list(self.tail)[-2:])(tokens[:, :1])

    def _projections(self) -> list[tuple[Tensor, Tensor | None]]:
        attention = self.attention
        if not hasattr(attention, "qkv"):
            layers = (attention.q_proj, attention.k_proj, attention.v_proj)
            return [(layer.weight, layer.bias) for layer in layers]
        biases = [None] * 3 if attention.qkv.bias is None else attention.qkv.bias.chunk(3)
        return list(zip(attention.qkv.weight.chunk(3), biases, strict=True))


def _reads_first_token(top: nn.Module) -> bool:
    return any(
        isinstance(module, FirstToken) or getattr(module, "first_token", False)
        for module in top.modules()
    )
