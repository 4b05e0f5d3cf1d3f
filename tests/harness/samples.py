"""Tiny uploads, as (file name, bytes), and the small backbones that read them."""

import csv
import io
import zipfile

import numpy as np
from PIL import Image

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXT_JOB = {"backbone": MINILM, "method": "source_only"}
IMAGE_JOB = {"backbone": "timm/resnet18.a1_in1k", "method": "source_only"}
ENDLESS_JOB = TEXT_JOB | {"method": "safn", "params": {"epochs": 1000, "steps_per_epoch": 100_000}}

_WORDS = [(word, "food") for word in ("soup", "bread", "rice", "pizza", "stew", "cake")]
_WORDS += [(word, "sport") for word in ("tennis", "rugby", "golf", "hockey", "judo", "skiing")]
SOURCE_ROWS = [(f"I like {word}", label) for word, label in _WORDS]
TARGET_ROWS = [(f"We talked about {word}", label) for word, label in _WORDS]
TARGET_TEXTS = [text for text, _ in TARGET_ROWS]


def table(rows, header=("text", "label"), name="texts.csv"):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return name, text.getvalue().encode()


SOURCE_TEXT = table(SOURCE_ROWS)
TARGET_TEXT = table([[text] for text in TARGET_TEXTS], header=["text"])


def stripes(seed, brightness):
    """PNG files by path, in the class folders `across` and `down`."""
    random, files = np.random.default_rng(seed), {}
    for axis, label in enumerate(["across", "down"]):
        for shift in range(5):
            lines = (np.indices((40, 40))[axis] + shift) // 5 % 2 * brightness
            png = io.BytesIO()
            Image.fromarray(np.uint8(lines + random.integers(0, 30, (40, 40)))).save(png, "PNG")
            files[f"{label}/{shift}.png"] = png.getvalue()
    return files


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for path, content in files.items():
            writer.writestr(path, content)
    return "images.zip", archive.getvalue()


SOURCE_IMAGES = stripes(0, 220)
TARGET_IMAGES = stripes(1, 130)
