"""A data folder and a bundle as 64b9231 left them, against what it answered about them."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.harness import samples
from tests.harness.api import ok, refused
from tests.harness.promises import misplaced_files
from tests.harness.stack import Stack

STORED = Path(__file__).with_name("first_version")
THEN = json.loads((STORED / "answers.json").read_text())
JOBS = THEN["jobs"]
# Measured intervals are exact now, and so wider.
WIDENED = re.compile(r"accuracy_interval\.(low|high)$")
# A report takes in the labels given since it was written, which the first version's did not.
CORRECTED = re.compile(r"/report\.(estimated_accuracy|reason)")


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    for name in ("data", "backbones"):
        shutil.unpack_archive(STORED / f"{name}.zip", folder / name)
    with Stack(folder, backbone_dir=folder / "backbones", precision="fp32") as stack:
        stack.serve()
        yield stack


def differences(then, now, at=""):
    """Where `now` lacks or changes something of `then`. It may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            yield from differences(value, now.get(name, "missing"), f"{at}.{name}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for place, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{at}[{place}]")
    elif now != (pytest.approx(then, abs=1e-5) if isinstance(then, float) else then):
        yield at, then, now


def test_everything_reads_as_it_did(upgraded):
    now = {path: ok(upgraded.api.get(path)) for path in THEN["read"]}
    changes = differences(THEN["read"], now)
    assert [it for it in changes if not (WIDENED.search(it[0]) or CORRECTED.search(it[0]))] == []
    assert misplaced_files(upgraded) == set()

    for job_id in JOBS.values():
        rows = [row for row in upgraded.api.predictions(job_id) if row["label"]]
        assert {row["unknown"] for row in rows} == {"false"}
    refused(upgraded.api.get(f"/jobs/{JOBS['bulk']}/report"), 409, "no_report")
    pictures = upgraded.api.read(f"/jobs/{JOBS['images']}")["request"]["source"]
    assert upgraded.api.get(f"/datasets/{pictures}/items/0/thumbnail").content[:2] == b"\xff\xd8"


def test_its_models_and_its_bundle_predict_the_same(upgraded):
    api, bundle = upgraded.api, {"file": ("model.zip", (STORED / "bundle.zip").read_bytes())}
    imported = ok(api.post("/models", files=bundle), 201)["id"]
    picture = {"file": ("a.png", samples.TARGET_IMAGES["down/0.png"])}
    for then, request in [
        ("of_texts", {"json": {"model": "live", "texts": THEN["texts"]}}),
        ("of_texts", {"json": {"model": imported, "texts": THEN["texts"]}}),
        ("of_picture", {"data": {"model": THEN["of_picture"]["model"]}, "files": picture}),
    ]:
        expected = [it | {"unknown": False} for it in THEN[then]["predictions"]]
        assert list(differences(expected, ok(api.post("/predict", **request))["predictions"])) == []
    assert api.read(f"/models/{imported}/traffic")["count"] == len(THEN["texts"])
    ok(api.delete(f"/models/{imported}"), 204)


@pytest.mark.parametrize("job_id", [JOBS["texts"], JOBS["images"]], ids=["texts", "images"])
def test_its_labels_belong_to_the_target_and_refine_the_model(upgraded, job_id):
    api, given = upgraded.api, THEN["read"][f"/jobs/{job_id}/labels"]["labels"]
    target = api.read(f"/jobs/{job_id}")["request"]["target"]
    listed = api.read(f"/datasets/{target}/labels")["items"]
    assert {it["id"]: it["given"] for it in listed if it["random"]} == given

    refined = api.wait(ok(api.post(f"/jobs/{job_id}/refine"), 202)["id"])

    assert refined["status"] == "succeeded", refined["error"]
    answers = {
        row["id"]: "(none of these)" if row["unknown"] == "true" else row["label"]
        for row in api.predictions(refined["id"])
    }
    assert given.items() <= answers.items()
    ok(api.delete(f"/models/{refined['model_id']}"), 204)
    ok(api.delete(f"/jobs/{refined['id']}"), 204)
