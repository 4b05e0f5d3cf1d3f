import asyncio
import threading
from contextlib import closing

import numpy as np
import pytest

from adaptd.config.runtime import ServingSettings
from adaptd.errors import Busy, UnreadableItem
from adaptd.serving.model_cache import ModelCache
from adaptd.serving.predictor import Predictor
from tests.harness.jobs import MINILM, contents
from tests.harness.processes import PATIENCE_SECONDS


def bundles(trained):
    return lambda model_id: trained[model_id.partition("#")[0]][0].bundle


def ask(trained, requests, **options):
    async def together():
        asked = (predictor.predict(*request) for request in requests)
        return await asyncio.gather(*asked, return_exceptions=True)

    predictor = Predictor(ServingSettings(**options), bundles(trained))
    try:
        return asyncio.run(together())
    finally:
        predictor.close()


def test_mixed_concurrent_requests_each_get_the_jobs_own_answer(trained):
    requests, expected = [], []
    for name in sorted(trained.keys() - {"refined_images"}):  # whose job keeps the given labels
        job, target = trained[name]
        items, table = contents(target), job.predictions
        rows = list(zip(table["label"], table["confidence"], strict=True))
        requests += [(name, items * 7), *((name, [item]) for item in items)]
        expected += [rows * 7, *([row] for row in rows)]
    for answer, rows in zip(ask(trained, requests), expected, strict=True):
        assert [each.label for each in answer] == [r[0] for r in rows]
        np.testing.assert_allclose([a.confidence for a in answer], [r[1] for r in rows], atol=0.03)


def test_an_unreadable_image_fails_its_own_request_and_no_other(trained):
    images = contents(trained["image"][1])
    bad, good = ask(trained, [("image", [*images[:10], b"no image"]), ("image", images[:2])])
    assert isinstance(bad, UnreadableItem)
    assert bad.position == 10
    assert [len(each.probabilities) for each in good] == [2, 2]


def test_a_full_queue_refuses_the_requests_that_do_not_fit(trained):
    answers = ask(trained, [("text", [b"soup", b"tennis"])] * 5, predict_queue_items=6)
    assert [isinstance(answer, Busy) for answer in answers] == [False] * 3 + [True] * 2


def test_a_request_that_fills_the_queue_and_small_ones_do_not_shut_each_other_out(trained):
    large, small = ("text", [b"soup"] * 1024), ("text", [b"tennis"])
    answers = ask(trained, [small, large, large, *[small] * 20])
    assert [isinstance(answer, Busy) for answer in answers] == [False, False, True] + [False] * 20


def test_a_model_whose_backbone_is_downloading_holds_up_no_other(trained, monkeypatch):
    downloaded = threading.Event()

    def fetch(name, *_, **__):
        assert name == MINILM or downloaded.wait(PATIENCE_SECONDS)

    async def overtake():
        slow = asyncio.create_task(predictor.predict("image", contents(trained["image"][1])[:1]))
        await asyncio.sleep(0)
        await predictor.predict("text", [b"soup"])
        assert not slow.done()
        downloaded.set()
        await slow

    monkeypatch.setattr("adaptd.serving.predictor.fetch_backbone", fetch)
    with closing(Predictor(ServingSettings(), bundles(trained))) as predictor:
        asyncio.run(overtake())


def test_models_on_one_backbone_share_it(trained):
    cache = ModelCache(ServingSettings(), bundles(trained))
    first = cache.load("text")
    one = cache.bytes
    others = [cache.load(f"text#{number}") for number in range(8)] + [cache.load("tuned_text")]
    assert all(model.encoder is first.encoder for model in others)
    assert cache.bytes < 1.3 * one


@pytest.mark.parametrize(("room", "kept"), [(1, [False, True]), (2**31, [True, True])])
def test_the_cache_drops_the_oldest_model_when_over_its_bytes(trained, room, kept):
    cache = ModelCache(ServingSettings(model_cache_bytes=room), bundles(trained))
    for name in ("text", "image"):
        cache.load(name)
    assert [cache.peek(name) is not None for name in ("text", "image")] == kept
