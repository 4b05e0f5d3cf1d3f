from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import samples
from tests.harness.api import ok, refused

# bf16 rounds differently in batches of different shapes.
ROUNDING = 0.02
PNG = samples.TARGET_IMAGES["down/0.png"]


def assert_agree(predictions, rows):
    assert [(p["id"], p["label"]) for p in predictions] == [(r["id"], r["label"]) for r in rows]
    confidences = [float(row["confidence"]) for row in rows]
    assert [float(p["confidence"]) for p in predictions] == pytest.approx(confidences, abs=ROUNDING)


def test_predict_agrees_with_the_jobs_own_predictions(api, text_job, image_job):
    request = {"model": text_job["model_id"], "texts": samples.TARGET_TEXTS}
    answer = ok(api.post("/predict", json=request))
    assert answer["model"] == text_job["model_id"]
    assert_agree(answer["predictions"], api.predictions(text_job["id"]))
    for prediction in answer["predictions"]:
        likeliest = max(prediction["probabilities"].values())
        assert prediction["probabilities"][prediction["label"]] == likeliest
        assert prediction["confidence"] == pytest.approx(likeliest, abs=ROUNDING)
        assert prediction["unknown"] is False
        assert sum(prediction["probabilities"].values()) == pytest.approx(1, abs=1e-5)

    files = [("file", item) for item in samples.TARGET_IMAGES.items()]
    answer = ok(api.post("/predict", files=files, data={"model": image_job["model_id"]}))
    rows = [row for row in api.predictions(image_job["id"]) if row["label"]]
    assert_agree(answer["predictions"], rows)


def test_concurrent_callers_each_get_their_own_answer(api, text_job):
    def label(text):
        request = {"model": text_job["model_id"], "texts": [text]}
        return ok(api.post("/predict", json=request))["predictions"][0]["label"]

    with ThreadPoolExecutor(12) as pool:
        labels = list(pool.map(label, samples.TARGET_TEXTS * 3))
    assert labels == [label for _, label in samples.TARGET_ROWS] * 3


def test_bad_requests_name_their_cause(api, text_job, image_job):
    text, image = {"model": text_job["model_id"]}, {"model": image_job["model_id"]}
    broken = [("file", ("good.png", PNG)), ("file", ("bad.png", PNG[:100]))]
    for body, status, code, named in [
        ({"json": image | {"texts": ["soup"]}}, 422, "modality_mismatch", "multipart"),
        ({"data": text, "files": {"file": ("a.png", PNG)}}, 422, "modality_mismatch", "JSON"),
        ({"json": text | {"texts": []}}, 422, "invalid_input", "texts"),
        ({"json": text | {"texts": ["soup", " "]}}, 422, "unreadable_item", "Text 2"),
        ({"json": text | {"text": "soup"}}, 422, "invalid_input", "text: there is no such"),
        ({"files": {"model": (None, image["model"])}}, 422, "invalid_input", "file"),
        ({"data": image, "files": broken}, 422, "unreadable_item", "bad.png"),
        ({"json": {"model": "no\0ne", "texts": ["soup"]}}, 404, "not_found", "no model"),
        ({"content": PNG}, 422, "invalid_input", "not valid JSON"),
        ({"content": b'{"model": NaN, "texts": [NaN]}'}, 422, "invalid_input", "model"),
        ({"content": b"[" * 100_000}, 422, "invalid_input", "nested"),
    ]:
        assert named in refused(api.post("/predict", **body), status, code)


def test_half_an_emoji_and_a_missing_content_type_are_fine(api, text_job):
    body = f'{{"model": "{text_job["model_id"]}", "texts": ["soup \\ud83d"]}}'
    assert ok(api.post("/predict", content=body))["predictions"][0]["label"] == "food"


def test_an_alias_moves_and_protects_its_model(api, texts, text_job):
    first, second = text_job["model_id"], api.adapt(*texts, **samples.TEXT_JOB)["model_id"]
    for model in (first, second, first):
        alias = ok(api.put("/aliases/live", json={"model": model}))
        assert ok(api.post("/predict", json={"model": "live", "texts": ["a"]}))["model"] == model
    assert alias == api.read("/aliases/live") == {"name": "live", "model": first}
    assert alias in api.read("/aliases")["items"]
    assert "live" in refused(api.delete(f"/models/{first}"), 409, "in_use")
    refused(api.put("/aliases/live", json={"model": "none"}), 404, "not_found")
    refused(api.put(f"/aliases/{first}", json={"model": second}), 422, "invalid_input")
    ok(api.delete("/aliases/live"), 204)
    refused(api.post("/predict", json={"model": "live", "texts": ["a"]}), 404, "not_found")


def test_a_worker_labels_a_whole_dataset(api, texts, images, text_job):
    path = f"/models/{text_job['model_id']}/predictions"
    job = api.wait(ok(api.post(path, json={"dataset": texts[1]}), 202)["id"])
    assert (job["kind"], job["status"]) == ("predict", "succeeded")
    assert_agree(api.predictions(job["id"]), api.predictions(text_job["id"]))
    assert api.read(f"/jobs/{job['id']}/report")["drift"]["level"] == "none"
    refused(api.post(path, json={"dataset": images[1]}), 422, "modality_mismatch")


@pytest.mark.parametrize("stack", ["embedded"], indirect=True)
def test_an_exported_model_can_be_imported(api, text_job):
    bundle = api.get(f"/models/{text_job['model_id']}/export").content
    model = ok(api.post("/models", files={"file": ("model.zip", bundle)}), 201)
    assert (model["job_id"], model["name"]) == (None, "topics")
    answer = ok(api.post("/predict", json={"model": model["id"], "texts": samples.TARGET_TEXTS}))
    assert_agree(answer["predictions"], api.predictions(text_job["id"]))
    assert api.post("/models", files={"file": ("model.zip", bundle[:5000])}).status_code == 422
