"""Turns an item's bytes into the backbone's input, alike for training and prediction."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor

from adaptd.catalog.backbones import Family
from adaptd.catalog.hub import CONFIG, TOKENIZER, BackboneUnavailable
from adaptd.catalog.options import InputOptions
from adaptd.datasets.images import decode_image
from adaptd.errors import InvalidInput, UnreadableItem
from adaptd.models.manifest import ImagePreprocessing, Preprocessing, TextPreprocessing

_LONGEST_DEFAULT = 512


class ImageReader:
    def __init__(self, preprocessing: ImagePreprocessing, max_pixels: int) -> None:
        self._preprocessing = preprocessing
        self._max_pixels = max_pixels

    def __call__(self, contents: Sequence[bytes]) -> list[Tensor]:
        """uint8 [3, size, size] for each image."""
        images = []
        for position, content in enumerate(contents):
            try:
                image = decode_image(
                    content, at_least=self._preprocessing.resize, max_pixels=self._max_pixels
                )
            except InvalidInput as error:
                raise UnreadableItem(error.detail, position=position) from error
            images.append(torch.from_numpy(np.array(self._fit(image))).permute(2, 0, 1))
        return images

    def _fit(self, image: Image.Image) -> Image.Image:
        """Resizes only the part that the centre crop keeps."""
        rule = self._preprocessing
        width, height = image.size if rule.squash else (min(image.size),) * 2
        left = (image.width - width * rule.size / rule.resize) / 2
        top = (image.height - height * rule.size / rule.resize) / 2
        box = (left, top, image.width - left, image.height - top)
        return image.resize((rule.size,) * 2, Image.Resampling[rule.interpolation.upper()], box)


class TextReader:
    def __init__(self, preprocessing: TextPreprocessing, folder: Path) -> None:
        self._preprocessing = preprocessing
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def __call__(self, contents: Sequence[bytes]) -> list[Tensor]:
        """Token ids for each text. A long text keeps its end too, where it often concludes."""
        limit = self._preprocessing.max_tokens
        start = limit // 4
        return [
            torch.tensor(ids if len(ids) <= limit else ids[:start] + ids[start - limit :])
            for ids in self._tokenize(contents)
        ]

    def count_truncated(self, contents: Sequence[bytes]) -> int:
        limit = self._preprocessing.max_tokens
        # Only a text of nearly a byte a token can be too long; the rest need no tokenizing.
        spare = len(self._preprocessing.prefix) + 4
        suspects = [content for content in contents if len(content) + spare > limit]
        return sum(len(ids) > limit for ids in self._tokenize(suspects))

    def _tokenize(self, contents: Sequence[bytes]) -> list[list[int]]:
        texts = [self._preprocessing.prefix + content.decode() for content in contents]
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]


def make_reader(
    preprocessing: Preprocessing, folder: Path, max_pixels: int
) -> ImageReader | TextReader:
    if isinstance(preprocessing, TextPreprocessing):
        return TextReader(preprocessing, folder)
    return ImageReader(preprocessing, max_pixels)


def read_preprocessing(
    name: str, folder: Path, family: Family, options: InputOptions
) -> Preprocessing:
    """What the backbone was trained with, at the size that the job asks for."""
    if family.modality == "text":
        return _text_preprocessing(name, folder, options.max_tokens)
    own = _timm_preprocessing(folder) if family.is_timm else _processor_preprocessing(name, folder)
    size = options.image_size or own.size
    resize = max(size, round(own.resize * size / own.size))
    return own.model_copy(update={"size": size, "resize": resize})


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _timm_preprocessing(folder: Path) -> ImagePreprocessing:
    config = _read_json(folder / CONFIG)["pretrained_cfg"]
    size = config["input_size"][-1]
    return ImagePreprocessing(
        size=size,
        resize=int(size / config["crop_pct"]),
        squash=config.get("crop_mode") == "squash",
        interpolation=config["interpolation"],
        mean=config["mean"],
        std=config["std"],
    )


def _processor_preprocessing(name: str, folder: Path) -> ImagePreprocessing:
    config = _read_json(folder / "preprocessor_config.json")
    if "size" not in config:
        raise BackboneUnavailable(f"The backbone {name!r} does not say what image size it reads.")

    def side(size: int | dict[str, int]) -> int:
        return size if isinstance(size, int) else size.get("shortest_edge") or size["height"]

    size = resize = side(config["size"])
    if config.get("do_center_crop"):
        size = side(config["crop_size"])
    elif "crop_pct" in config:
        resize = int(size / config["crop_pct"])
    both_sides_given = isinstance(config["size"], dict) and "height" in config["size"]
    crops = bool(config.get("do_center_crop")) or "crop_pct" in config
    return ImagePreprocessing.model_validate(
        {
            "size": size,
            "resize": resize,
            "squash": both_sides_given or not crops,
            "interpolation": Image.Resampling(config.get("resample", 2)).name.lower(),
            "mean": config["image_mean"],
            "std": config["image_std"],
        }
    )


def _text_preprocessing(name: str, folder: Path, max_tokens: int | None) -> TextPreprocessing:
    if not (folder / TOKENIZER).is_file():
        raise BackboneUnavailable(f"The backbone {name!r} has no {TOKENIZER}.")
    positions = _read_json(folder / CONFIG).get("max_position_embeddings", _LONGEST_DEFAULT)
    positions -= positions % 8  # RoBERTa's 514 include two that hold no token
    trained = _read_json(folder / "sentence_bert_config.json").get("max_seq_length")
    first_token = _read_json(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")
    return TextPreprocessing(
        # E5's model cards ask for this prefix on every text, for classification too.
        prefix="query: " if re.search(r"(^|[/-])e5-", name) else "",
        max_tokens=min(positions, max_tokens or min(trained or positions, _LONGEST_DEFAULT)),
        pooling="first" if first_token else "mean",
    )
