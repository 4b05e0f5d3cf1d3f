"""Encoding and training at full size on untrained backbones, so with no download and no data.

adaptd's figures include reading, decoding and caching. The plain loops get ready tensors.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import timm
import torch
import transformers
from timm.models._hub import save_for_hf

from adaptd.catalog.backbones import DEFAULT_ENGLISH, DEFAULT_IMAGE, RESNET_50
from adaptd.catalog.options import InputOptions
from adaptd.config.runtime import RuntimeSettings
from adaptd.datasets.stored import StoredDataset
from adaptd.models.backbone import Backbone
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware
from adaptd.models.preprocessing import read_preprocessing
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.features.items import Items
from adaptd_worker.progress.events import Event, LossPoint
from benchmarks.results import print_table
from benchmarks.speed import synthetic
from benchmarks.speed.local_job import make_photos, run_job, store_items
from benchmarks.speed.plain_step import BATCH, plain_step_seconds

TEXTS_AN_IMAGE = 8  # the made-up texts are short


def write_backbones(folder: Path) -> None:
    """With the names and the shapes of the default ones."""
    synthetic.write_backbones(folder)
    unused_tower = {"num_hidden_layers": 1}
    for small, name, config in (
        ("image", DEFAULT_IMAGE, transformers.SiglipConfig(text_config=unused_tower)),
        ("text", DEFAULT_ENGLISH, transformers.BertConfig()),
    ):
        (folder / name).parent.mkdir()
        (folder / small).rename(folder / name)
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
    pixels = folder / DEFAULT_IMAGE / "preprocessor_config.json"
    pixels.write_text(json.dumps(json.loads(pixels.read_text()) | {"size": 224}))
    save_for_hf(timm.create_model("resnet50"), folder / RESNET_50, safe_serialization=True)


def encoding_rates(name: str, dataset: Path, options: RuntimeSettings) -> tuple[float, float]:
    """Items a second, for adaptd and for the fp32 model on batches of one length."""
    backbone, hardware = Backbone.fetch(name, options), Hardware.set_up(options)
    preprocessing = read_preprocessing(name, backbone.folder, backbone.family, InputOptions())
    encoder, items = Encoder(backbone, preprocessing, hardware), Items.of(StoredDataset(dataset))
    inputs = encoder.read(items.contents(range(min(BATCH, len(items)))))
    encoder.run(inputs, "all", 0)  # loads the weights and warms up
    cache = FeatureCache(dataset.with_suffix(".cache"), options.feature_cache_bytes)
    started = time.perf_counter()
    Encoded(encoder, cache, items).pooled(lambda _: None)
    ours = len(items) / (time.perf_counter() - started)

    model = backbone.load_parts(preprocessing).to(hardware.device)
    typical = sorted(inputs, key=len)[len(inputs) // 2]
    batch, ends = torch.stack([typical] * len(inputs)).to(hardware.device), []
    with torch.no_grad():
        for _ in range(1 + len(items) // len(batch)):
            model(batch).cpu()
            ends.append(time.perf_counter())
    return ours, (len(ends) - 1) * len(batch) / (ends[-1] - ends[0])


def training_rate(dataset: Path, options: RuntimeSettings, steps: int) -> float:
    """Steps a second of SAFN on a whole ResNet-50, with augmentation."""
    points: list[tuple[int, float]] = []

    def note(event: Event) -> None:
        if isinstance(event, LossPoint):
            points.append((event.step, time.perf_counter()))

    params = {"epochs": 1, "steps_per_epoch": steps, "batch_size": BATCH}
    run_job(dataset, options, note, method="safn", recipe="paper", params=params)
    (first, started), (last, ended) = points[(len(points) - 1) // 2], points[-1]
    return (last - first) / (ended - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--images", type=int, default=2048)
    parser.add_argument("--steps", type=int, default=200, help="at least 2")
    arguments = parser.parse_args()
    hardware = Hardware.set_up(RuntimeSettings(device=arguments.device))
    with tempfile.TemporaryDirectory() as name:
        write_backbones(folder := Path(name))
        options = RuntimeSettings(device=arguments.device, backbone_dir=folder)
        images = store_items(make_photos(arguments.images), folder / "images")
        texts = synthetic.make_items("text", TEXTS_AN_IMAGE * arguments.images, 0)
        rates = {
            "images encoded": encoding_rates(DEFAULT_IMAGE, images, options),
            "texts encoded": encoding_rates(
                DEFAULT_ENGLISH, store_items(texts, folder / "texts"), options
            ),
            "training steps": (
                training_rate(images, options, arguments.steps),
                1 / plain_step_seconds(min(arguments.steps, 50), hardware.device),
            ),
        }
    print_table(
        (f"a second on {hardware.device}", f"adaptd {hardware.precision}", "plain fp32", "× plain"),
        [(work, ours, plain, ours / plain) for work, (ours, plain) in rates.items()],
    )


if __name__ == "__main__":
    main()
