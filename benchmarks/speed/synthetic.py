"""Any number of distinct items in four classes, and tiny random backbones to read them."""

import io
import json
from pathlib import Path

import numpy as np
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

from benchmarks.tasks import Item

WIDTH = 64
_CLASSES = 4
_WORDS = [f"w{number}" for number in range(400)]


def make_items(modality: str, count: int, shift: int) -> list[Item]:
    random = np.random.default_rng([count, shift])
    make = _text if modality == "text" else _image
    labels = random.integers(_CLASSES, size=count).tolist()
    return [Item(make(random, label, shift), f"c{label}") for label in labels]


def _text(random: np.random.Generator, label: int, shift: int) -> str:
    telling = label * 10 + random.integers(10, size=4)
    filler = 40 + 100 * shift + random.integers(260, size=random.integers(8, 24))
    return " ".join(_WORDS[word] for word in [*telling, *filler])


def _image(random: np.random.Generator, label: int, shift: int) -> bytes:
    colour = np.array([label % 2, label // 2, shift]) * 20 + random.normal(100, 6, 3)
    pixels = (colour + random.normal(0, 20, (32, 32, 3))).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(encoded := io.BytesIO(), "JPEG")
    return encoded.getvalue()


def write_backbones(folder: Path, width: int = WIDTH) -> None:
    """Named `image` and `text`, for ADAPTD_BACKBONE_DIR."""
    transformers.set_seed(0)
    shape = {
        "hidden_size": width,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    vit = transformers.ViTConfig(image_size=32, patch_size=8, **shape)
    transformers.ViTModel(vit).save_pretrained(folder / "image")
    preprocessing = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "image/preprocessor_config.json").write_text(json.dumps(preprocessing))
    bert = transformers.BertConfig(vocab_size=len(_WORDS), **shape)
    transformers.BertModel(bert).save_pretrained(folder / "text")
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(_WORDS)}, _WORDS[-1]))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "text/tokenizer.json"))
