"""Untrained backbones of a few thousand weights, laid out as `backbone_dir` expects."""

import json

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from tests.harness.jobs import TOPICS

VIT, CNN, BERT = "tiny/vit", "tiny/cnn", "tiny/bert"
_TRANSFORMER = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "initializer_range": 0.3,
}


def write_backbones(folder):
    torch.manual_seed(0)
    words = ["?", "indeed", *(word for words in TOPICS.values() for word in words)]
    configs = {
        VIT: transformers.Dinov2Config(image_size=32, patch_size=16, **_TRANSFORMER),
        CNN: transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1]),
        BERT: transformers.BertConfig(vocab_size=len(words), **_TRANSFORMER),
    }
    for name, config in configs.items():
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
    pixels = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    for name in (VIT, CNN):
        (folder / name / "preprocessor_config.json").write_text(json.dumps(pixels))
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / BERT / "tokenizer.json"))
    return folder
