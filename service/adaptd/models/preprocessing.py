"""Turns an item's bytes into the backbone's input, alike for training and prediction."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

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
_MOST_BYTES_A_TOKEN = 24  # several times the mean of any script
# By the names that sentence-transformers has used for them.
_POOLING: dict[str, Literal["mean", "first", "last"]] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "cls": "first",
    "cls_token": "first",
    "lasttoken": "last",
}


class ImageReader:
    def __init__(self, preprocessing: ImagePreprocessing, max_pixels: int) -> None:
        self._preprocessing = preprocessing
        self._max_pixels = max_pixels

    def __call__(self, contents: Iterable[bytes]) -> list[Tensor]:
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

    def __call__(self, contents: Iterable[bytes]) -> list[Tensor]:
        """Token ids for each text. A long text keeps its end too, where it often concludes."""
        limit = self._preprocessing.max_tokens
        start = limit // 4
        return [
            torch.tensor(ids if len(ids) <= limit else ids[:start] + ids[start - limit :])
            for ids in self._tokenize(contents)
        ]

    def may_truncate(self, size: int) -> bool:
        """Only a text of nearly a byte a token can be too long; the rest need no tokenizing."""
        return size + len(self._preprocessing.prefix) + 4 > self._preprocessing.max_tokens

    def count_truncated(self, contents: Iterable[bytes]) -> int:
        return sum(len(ids) > self._preprocessing.max_tokens for ids in self._tokenize(contents))

    def _tokenize(self, contents: Iterable[bytes]) -> list[list[int]]:
        texts = [self._preprocessing.prefix + self._ends(content) for content in contents]
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]

    def _ends(self, content: bytes) -> str:
        """A long text without its middle, whose tokens would be dropped anyway."""
        kept = self._preprocessing.max_tokens * _MOST_BYTES_A_TOKEN
        if len(content) > 2 * kept:
            content = content[:kept] + b" " + content[-kept:]
        return content.decode(errors="ignore")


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
    return TextPreprocessing(
        # E5's model cards ask for this prefix on every text, for classification too.
        prefix="query: " if re.search(r"(^|[/-])e5-", name) else "",
        max_tokens=min(positions, max_tokens or min(trained or positions, _LONGEST_DEFAULT)),
        pooling=_pooling(name, folder),
    )


def _pooling(name: str, folder: Path) -> Literal["mean", "first", "last"]:
    config = _read_json(folder / "1_Pooling/config.json")
    switches = (re.fullmatch("pooling_mode_(.+)", key) for key, is_on in config.items() if is_on)
    modes = config.get("pooling_mode") or [switch[1] for switch in switches if switch] or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLING:
        raise InvalidInput(
            f"The backbone {name!r} pools its tokens by {mode}. Choose one that takes their mean, "
            "the first or the last.",
            code="backbone_unsupported",
        )
    return _POOLING[mode]
