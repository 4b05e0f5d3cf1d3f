"""Embeds prompts with a backbone's text tower, into the space of its image features."""

import hashlib

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoTokenizer, SiglipTextModel

from adaptd.catalog.backbones import Family
from adaptd.models.attention import ATTENTION
from adaptd.models.encoder import Encoder
from adaptd.models.frozen import freeze
from adaptd.models.parts import Block, Segment
from adaptd_worker.features.cache import FeatureCache

_PROMPTS_AT_ONCE = 32
_PROBE = "a photo of a small dog beside a red kettle, and the number 7."  # calibrates int8


def embed_prompts(encoder: Encoder, cache: FeatureCache, prompts: list[list[str]]) -> Tensor | None:
    """Unit vectors in the shape of `prompts`, or None without prompts or a text tower."""
    if not prompts or encoder.backbone.family != Family.SIGLIP:
        return None
    if not (encoder.backbone.folder / "tokenizer_config.json").is_file():
        return None
    texts = [text for row in prompts for text in row]
    keys = [f"{encoder.key}/prompt/{hashlib.sha256(text.encode()).hexdigest()}" for text in texts]
    vectors = [vector for key in keys if (vector := cache.get(key)) is not None]
    if len(vectors) < len(keys):
        vectors = list(_run_text_tower(encoder, texts))
        cache.put(keys, vectors)
    return torch.stack(vectors).unflatten(0, (len(prompts), -1))


@torch.no_grad()
def _run_text_tower(encoder: Encoder, texts: list[str]) -> Tensor:
    folder, hardware = encoder.backbone.folder, encoder.hardware
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    tower = SiglipTextModel.from_pretrained(
        folder,
        dtype=hardware.dtype,
        attn_implementation=ATTENTION,
        use_safetensors=True,
        use_kernels=False,
    )
    # SigLIP was trained on prompts padded to full length, with no mask, and reads the last token.
    length = tower.config.max_position_embeddings
    tokens = tokenizer(
        [_PROBE, *texts],
        padding="max_length",
        truncation=True,
        max_length=length,
        return_tensors="pt",
    )["input_ids"]
    probe = tower.embeddings(tokens[:1])[0] if hardware.is_int8 else None
    freeze(Segment([Block(tower.encoder)]), hardware, probe)
    tower.to(hardware.device)
    tokens = tokens[1:].to(hardware.device)
    vectors = [tower(input_ids=chunk).pooler_output for chunk in tokens.split(_PROMPTS_AT_ONCE)]
    return F.normalize(torch.cat(vectors).float(), dim=1).cpu()
