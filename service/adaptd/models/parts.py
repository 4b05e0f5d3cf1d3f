"""Takes each family of backbone apart into stem, blocks and top, so it can be cut anywhere.

Every part maps (values, mask) to values. The stem reads uint8 pixels or token ids, and the top
gives one pooled feature per item.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from adaptd.catalog.backbones import Family
from adaptd.models.manifest import ImagePreprocessing, Preprocessing, TextPreprocessing


class Segment(nn.ModuleList):
    """Consecutive parts."""

    def forward(self, values: Tensor, mask: Tensor | None = None) -> Tensor:
        for part in self:
            values = part(values, mask)
        return values


class _Unmasked(nn.Sequential):
    def forward(self, values: Tensor, mask: Tensor | None = None) -> Tensor:
        return super().forward(values)


class _Wrapper(nn.Module):
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner: Any = inner


class _NormalizePixels(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, preprocessing: ImagePreprocessing) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(preprocessing.mean).view(3, 1, 1), False)
        self.register_buffer("std", torch.tensor(preprocessing.std).view(3, 1, 1), False)

    def forward(self, pixels: Tensor) -> Tensor:
        normalized = (pixels.float() / 255 - self.mean) / self.std
        return normalized.to(self.mean.dtype).contiguous(memory_format=torch.channels_last)


class _TimmTokens(_Wrapper):
    def forward(self, pixels: Tensor) -> Tensor:
        return self.inner.forward_features(pixels)


class _TimmTokenPool(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.attention = model.attn_pool
        self.first_token = model.global_pool == "token"
        self.skipped = 0 if model.pool_include_prefix else model.num_prefix_tokens

    def forward(self, tokens: Tensor) -> Tensor:
        if self.attention is not None:
            return self.attention(tokens[:, self.skipped :])
        return tokens[:, 0] if self.first_token else tokens[:, self.skipped :].mean(1)


class _AnySizeEmbeddings(_Wrapper):
    def forward(self, pixels: Tensor) -> Tensor:
        return self.inner(pixels, interpolate_pos_encoding=True).contiguous()


class _AttentionPool(_Wrapper):
    def forward(self, tokens: Tensor) -> Tensor:
        # MultiheadAttention puts tokens first. Unless memory is in that order too, a frozen one
        # copies its weights once for each token, which takes almost as long as all the blocks.
        return self.inner(tokens.transpose(0, 1).contiguous().transpose(0, 1))


class FirstToken(nn.Module):
    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        return tokens[:, 0]


class _MeanToken(nn.Module):
    def forward(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        if mask is None:
            return tokens.float().mean(1)
        weights = mask[..., None].float()
        return (tokens.float() * weights).sum(1) / weights.sum(1)


class _FirstAndMeanToken(nn.Module):
    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([tokens[:, 0].float(), tokens[:, 1:].float().mean(1)], 1)


class _LastToken(nn.Module):
    def forward(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        if mask is None:
            return tokens[:, -1]
        return tokens.take_along_dim(mask.sum(1)[:, None, None] - 1, 1)[:, 0]


class Block(_Wrapper):
    def forward(self, values: Tensor, mask: Tensor | None) -> Tensor:
        return self.inner(values)


class _MaskedBlock(Block):
    def forward(self, tokens: Tensor, mask: Tensor | None) -> Tensor:
        return self.inner(tokens, None if mask is None else mask[:, None, None, :])


class _WholeImageModel(_Wrapper):
    def forward(self, pixels: Tensor) -> Tensor:
        output = self.inner(pixel_values=pixels)
        pooled = getattr(output, "pooler_output", None)
        return output.last_hidden_state.mean(1) if pooled is None else pooled.flatten(1)


class _WholeTextModel(_Wrapper):
    def forward(self, token_ids: Tensor, mask: Tensor | None) -> Tensor:
        attention_mask = None if mask is None else mask.long()
        return self.inner(input_ids=token_ids, attention_mask=attention_mask).last_hidden_state


def take_apart(
    model: Any, family: Family, preprocessing: Preprocessing, with_mean_token: bool = False
) -> Segment:
    """[stem, *blocks, top]. Bundles name trained weights by their place in this structure.

    `with_mean_token` gives DINOv2 its mean patch beside its class token.
    """
    if isinstance(preprocessing, TextPreprocessing):
        return _text_parts(model, family, preprocessing)
    stem, blocks, top = _image_parts(model, family)
    if with_mean_token and family == Family.DINOV2:
        top = [model.layernorm, _FirstAndMeanToken()]
    return Segment([_Unmasked(_NormalizePixels(preprocessing), *stem), *blocks, _Unmasked(*top)])


def _image_parts(
    model: Any, family: Family
) -> tuple[list[nn.Module], Iterable[nn.Module], list[nn.Module]]:
    match family:
        case Family.TIMM_VIT:
            blocks, top = model.blocks, [model.norm, _TimmTokenPool(model), model.fc_norm]
            model.blocks = model.norm = model.fc_norm = model.attn_pool = nn.Identity()
            return [_TimmTokens(model)], map(Block, blocks), top
        case Family.TIMM_RESNET:
            stem = [model.conv1, model.bn1, model.act1, model.maxpool]
            blocks = [*model.layer1, *model.layer2, *model.layer3, *model.layer4]
            return stem, map(Block, blocks), [model.global_pool]
        case Family.SIGLIP:
            stem = [_AnySizeEmbeddings(model.embeddings)]
            top = [model.post_layernorm, _AttentionPool(model.head)]
            return stem, map(_MaskedBlock, model.encoder.layers), top
        case Family.DINOV2:
            top = [FirstToken(), model.layernorm]
            return [model.embeddings], map(Block, model.encoder.layer), top
        case Family.VIT:
            stem, top = [_AnySizeEmbeddings(model.embeddings)], [FirstToken(), model.layernorm]
            return stem, map(Block, model.layers), top
        case Family.TIMM_OTHER:
            return [model], [], []
        case _:
            return [_WholeImageModel(getattr(model, "vision_model", model))], [], []


def _text_parts(model: Any, family: Family, preprocessing: TextPreprocessing) -> Segment:
    top = {"mean": _MeanToken, "first": FirstToken, "last": _LastToken}[preprocessing.pooling]()
    if family == Family.OTHER_TEXT:
        return Segment([_WholeTextModel(model), top])
    encoder = model.transformer if family == Family.DISTILBERT else model.encoder
    return Segment([_Unmasked(model.embeddings), *map(_MaskedBlock, encoder.layer), top])
