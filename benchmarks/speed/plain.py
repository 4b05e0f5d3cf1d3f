"""A backbone used as its model card shows: the baseline of the cold job and of serving."""

import io
from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor, nn
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

from adaptd.catalog.backbones import DEFAULT_ENGLISH, DEFAULT_IMAGE

BATCH = 8


def default_backbone(dataset: Path) -> str:
    return DEFAULT_ENGLISH if dataset.suffix == ".csv" else DEFAULT_IMAGE


def text_prefix(backbone: str) -> str:
    return "query: " if "/e5-" in backbone else ""


class PlainEncoder(nn.Module):
    def __init__(self, name: str, modality: str, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        model = AutoModel.from_pretrained(name, dtype=dtype).eval()
        self._model, self._modality = getattr(model, "vision_model", model), modality
        self._prefix = text_prefix(name)
        loader = AutoTokenizer if modality == "text" else AutoImageProcessor
        self._processor = loader.from_pretrained(name)

    @property
    def width(self) -> int:
        return self._model.config.hidden_size

    @property
    def blocks(self) -> nn.ModuleList:
        return next(each for each in self._model.modules() if isinstance(each, nn.ModuleList))

    def prepare(self, contents: Sequence[bytes | str]) -> dict[str, Tensor]:
        if self._modality == "text":
            texts = [f"{self._prefix}{text}" for text in contents]
            return self._processor(texts, padding=True, truncation=True, return_tensors="pt")
        images = [Image.open(io.BytesIO(content)).convert("RGB") for content in contents]
        return self._processor(images, return_tensors="pt").to(self._model.dtype)

    @torch.inference_mode()
    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        return self(inputs)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        output = self._model(**inputs)
        if self._modality == "image":
            return output.pooler_output.float()
        mask = inputs["attention_mask"][..., None]
        return (output.last_hidden_state.float() * mask).sum(1) / mask.sum(1)
