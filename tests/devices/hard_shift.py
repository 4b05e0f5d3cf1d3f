"""Untrained stand-ins for the default image backbones, and a shift that neither can follow."""

import io
import json
import zipfile

import numpy as np
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

from adaptd.catalog.backbones import DEFAULT_IMAGE
from tests.harness.jobs import store

COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 220, 30),
    "blue": (30, 30, 220),
    "yellow": (220, 220, 30),
}
_SECOND = "facebook/dinov2-small"
_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def write_backbones(folder):
    torch.manual_seed(0)
    words = {word: number for number, word in enumerate(["?", *COLOURS])}
    text = _SHAPE | {"vocab_size": len(words), "max_position_embeddings": 8}
    text |= {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0}
    vision = _SHAPE | {"image_size": 32, "patch_size": 16}
    configs = {
        DEFAULT_IMAGE: transformers.SiglipConfig(text_config=text, vision_config=vision),
        _SECOND: transformers.Dinov2Config(image_size=168, patch_size=42, **_SHAPE),
    }
    pixels = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    for name, config in configs.items():
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
        (folder / name / "preprocessor_config.json").write_text(json.dumps(pixels))
    tokenizer = Tokenizer(models.WordLevel(words, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="?")
    wrapped.save_pretrained(folder / DEFAULT_IMAGE)


def store_datasets(folder):
    """The source's images are plain colours, and the target's are noise."""
    noise = np.random.default_rng(0)

    def stored(name, draw):
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
            for label, colour in COLOURS.items():
                for number in range(16):
                    with zipped.open(f"{label}/{number}.png", "w") as file:
                        Image.fromarray(draw(colour).astype(np.uint8)).save(file, "PNG")
        return store(folder / name, f"{name}.zip", archive.getvalue())

    return (
        stored("source", lambda colour: colour + noise.integers(-30, 30, (32, 32, 3))),
        stored("target", lambda _: noise.integers(0, 256, (32, 32, 3))),
    )
