"""CDTrans's three branches, through a backbone's own blocks and with no weights of their own.

Source, target and fusion tokens are stacked on the batch axis. The fusion stream starts as the
target's, and hooks hand it the source's queries and the target's keys and values.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

from adaptd.errors import InvalidInput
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
    """Fails if a block ran without the hooks, since its fusion stream is then just the target's."""
    ran: list[set[str]] = [set() for _ in blocks]
    with ExitStack() as hooks:
        for block, projections in zip(blocks, ran, strict=True):
            for path, layer in block.named_modules():
                if (name := path.rpartition(".")[2]) in _FUSION_SOURCES:
                    hooks.enter_context(layer.register_forward_pre_hook(_without_fusion))
                    hook = _with_fusion(name, projections)
                    hooks.enter_context(layer.register_forward_hook(hook))
        yield
    if not all(projections in ({"qkv"}, {"q_proj", "k_proj", "v_proj"}) for projections in ran):
        raise InvalidInput(
            "cdtrans cannot reach the queries, keys and values in this backbone's blocks. Use a "
            "plain ViT, DeiT, DINOv2 or SigLIP, or leave backbone out.",
            code="backbone_unsupported",
        )


def _without_fusion(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0][: len(inputs[0]) // 3 * 2]


def _with_fusion(projection: str, ran: set[str]) -> Callable[..., Tensor]:
    def hook(layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        ran.add(projection)
        return torch.cat([output, _FUSION_SOURCES[projection](*output.chunk(2))])

    return hook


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
