"""CDTrans's three branches, through a backbone's own blocks and with no weights of their own.

Source, target and fusion tokens are stacked on the batch axis. The fusion stream starts as the
target's, and hooks hand it the source's queries and the target's keys and values.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

from adaptd.models.parts import Block, Segment
from adaptd_worker.training.network import Network

FusionSource = Callable[[Tensor, Tensor], Tensor]


def three_branches(network: Network, source: Tensor, target: Tensor) -> tuple[Tensor, ...]:
    """The pooled source, target and fusion features of pairs of images at the network's cut."""
    *blocks, top = network.tail
    shortcut = network.class_row
    with network.hardware.autocast():
        if not isinstance(blocks[0], Block):
            stem = blocks.pop(0)
            source, target = stem(source), stem(target)
        streams: tuple[Tensor, ...] = (source, target, target)
        crossed = blocks if shortcut is None else blocks[:-1]
        if crossed:
            with _crossing(crossed):
                streams = Segment(crossed)(torch.cat(streams)).chunk(3)
        if shortcut is None:
            return top(torch.cat(streams)).float().chunk(3)
        class_tokens = torch.cat([tokens[:, :1] for tokens in streams])
        source, target = map(shortcut.norm, streams[:2])
        readings = ((source, source), (target, target), (source, target))
        read = torch.cat([shortcut.attend(asking, context) for asking, context in readings])
        return shortcut.finish(class_tokens, read).float().chunk(3)


@contextmanager
def _crossing(blocks: Sequence[nn.Module]) -> Iterator[None]:
    with ExitStack() as hooks:
        for name, layer in nn.ModuleList(blocks).named_modules():
            if select := _FUSION_SOURCES.get(name.rpartition(".")[2]):
                hooks.enter_context(layer.register_forward_pre_hook(_without_fusion))
                hooks.enter_context(layer.register_forward_hook(_with_fusion(select)))
        yield


def _without_fusion(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0][: len(inputs[0]) // 3 * 2]


def _with_fusion(select: FusionSource) -> Callable[..., Tensor]:
    return lambda layer, inputs, output: torch.cat([output, select(*output.chunk(2))])


def _packed(source: Tensor, target: Tensor) -> Tensor:
    width = source.shape[-1] // 3
    return torch.cat([source[..., :width], target[..., width:]], dim=-1)


# By the projection's name: the fusion stream's share of its source and target outputs.
_FUSION_SOURCES: dict[str, FusionSource] = {
    "q_proj": lambda source, target: source,
    "k_proj": lambda source, target: target,
    "v_proj": lambda source, target: target,
    "qkv": _packed,
}
