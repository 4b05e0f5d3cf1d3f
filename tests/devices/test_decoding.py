import asyncio
import io
import threading
import tracemalloc
from contextlib import closing

import pytest
import torch
from PIL import Image

from adaptd.config.runtime import ServingSettings
from adaptd.datasets.stored import StoredDataset
from adaptd.errors import Busy, UnreadableItem
from adaptd.models import decoding, preprocessing
from adaptd.models.classifier import Classifier
from adaptd.serving.predictor import Predictor
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.features.items import Items
from tests.harness.jobs import contents, run_job, small_datasets, store_rows
from tests.harness.processes import PATIENCE_SECONDS
from tests.harness.tiny import SETTINGS
from tests.methods import tiny_backbones as tiny


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """An image model's bundle, its target and its settings."""
    folder = tmp_path_factory.mktemp("trained")
    options = ServingSettings(device="cpu", backbone_dir=tiny.write_backbones(folder / "backbones"))
    source, target = small_datasets(folder, "image")
    job = run_job(folder, source, target, options=options, backbone=tiny.VIT)
    return job.bundle, target, options


@pytest.fixture
def decoders(monkeypatch):
    """Two cores. Yields the threads that decoded; each image waits until two are under way."""
    names, pair, decode = set(), threading.Barrier(2), preprocessing.decode_image

    def decode_in_pairs(*args, **kwargs):
        names.add(threading.current_thread().name)
        pair.wait(PATIENCE_SECONDS)
        return decode(*args, **kwargs)

    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(preprocessing, "decode_image", decode_in_pairs)
    return names


def encoded(bundle, dataset, options, cache, depth):
    encoder = Classifier.load(bundle, options).encoder
    return Encoded(encoder, FeatureCache(cache, 2**30), Items.of(StoredDataset(dataset)), depth)


def predict(trained, *requests):
    async def together():
        asked = (predictor.predict("model", request) for request in requests)
        return await asyncio.gather(*asked, return_exceptions=True)

    with closing(Predictor(trained[2], lambda _: trained[0])) as predictor:
        return asyncio.run(together())


def test_a_job_decodes_on_every_core_what_one_would(trained, tmp_path, request):
    pixels, rows = encoded(*trained, tmp_path, "all"), range(12)
    expected = pixels.encoder.read(pixels.items.contents(rows))
    decoders = request.getfixturevalue("decoders")
    assert torch.stack(pixels.get(rows)).equal(torch.stack(expected))
    assert len(decoders) == 2


def test_predict_decodes_on_every_core_and_not_on_the_inference_thread(trained, decoders):
    images = contents(trained[1])
    assert [len(rows) for rows in predict(trained, images[:1], images[1:])] == [1, 11]
    assert len(decoders) == 2 and "inference" not in decoders


def test_the_first_unreadable_image_of_a_long_request_is_the_one_named(trained):
    images = contents(trained[1])
    bad, good = predict(trained, [*images, images[0][:-30], b"", *images, b""], images * 30)
    assert isinstance(bad, UnreadableItem) and bad.position == 12
    assert len(good) == 360


@pytest.mark.parametrize("step", ["serving.predictor.run_frozen", "models.encoder.freeze"])
def test_predict_without_memory_asks_the_caller_to_come_back(trained, monkeypatch, step):
    monkeypatch.setattr(f"adaptd.{step}", lambda *_: torch.empty(2**58))
    [answer] = predict(trained, contents(trained[1]))
    assert isinstance(answer, Busy)


@pytest.mark.parametrize(
    ("saved_as", "in_turn"),
    [
        ({"format": "PNG"}, True),
        ({"format": "JPEG", "progressive": True}, True),
        ({"format": "JPEG"}, False),
    ],
)
def test_images_that_take_much_memory_share_one_thread(saved_as, in_turn):
    Image.new("L", (4000, 3000)).save(file := io.BytesIO(), **saved_as)
    [name] = decoding.read_all(
        lambda _: [threading.current_thread().name], lambda _: file.getvalue(), [0]
    )
    assert name.startswith("large") == in_turn


def test_a_chunk_of_long_texts_is_never_in_memory_whole(tmp_path):
    count, length = 32, 500_000
    rows = [(f"{number} " + "soup " * (length // 5), "food") for number in range(count)]
    dataset, options = store_rows(tmp_path / "texts", rows), ServingSettings(device="cpu")
    texts = encoded(SETTINGS["backbone_dir"], dataset, options, tmp_path / "cache", 0)
    tracemalloc.start()
    try:
        assert len(texts.pooled(lambda _: None)) == count
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < count * length / 4
