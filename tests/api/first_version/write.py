"""Wrote the files beside it. It runs only in a checkout of 64b9231, the first version:

PYTHONPATH=. python write.py FOLDER
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.harness import samples, tiny
from tests.harness.api import Api, ok
from tests.harness.stack import Stack
from tests.methods.tiny_backbones import BERT, CNN, VIT, write_backbones

TEXTS = ["soup and bread", "tennis or rowing", "cake after cricket"]


def use(api: Api) -> dict:
    """Leaves one of all that the service could store, and returns the ids that tests need."""
    source = api.upload(tiny.texts(0), name="source")
    target = api.upload(tiny.texts(1), name="target")
    texts = api.adapt(source, target, name="texts", backbone=BERT)
    torn = samples.TARGET_IMAGES | {"down/torn.png": b""}
    pictures = [api.upload(samples.zipped(files)) for files in (samples.SOURCE_IMAGES, torn)]
    images = api.adapt(*pictures, **tiny.JOB | {"backbone": VIT, "trainable_blocks": 1})
    ok(api.put("/aliases/live", json={"model": texts["model_id"]}))
    bulk = ok(api.post("/models/live/predictions", json={"dataset": source}), 202)
    assert api.wait(bulk["id"])["status"] == "succeeded"
    api.post(
        f"/jobs/{api.submit(source, target, **samples.ENDLESS_JOB | {'backbone': BERT})}/cancel"
    )

    for job, answers in [
        (texts, ["food", "sport", "food", "sport", "(none of these)", "sport"]),
        (images, ["across", "down", "down"]),
    ]:
        sample = api.read(f"/jobs/{job['id']}/sample", size=len(answers))["items"]
        labels = {item["id"]: answer for item, answer in zip(sample, answers, strict=True)}
        ok(api.put(f"/jobs/{job['id']}/labels", json={"labels": labels}))
    return {"texts": texts["id"], "images": images["id"], "bulk": bulk["id"]}


def read_everything(api: Api) -> dict:
    paths = ["/datasets", "/jobs", "/models", "/aliases"]
    paths += [f"/datasets/{it['id']}/items" for it in api.read("/datasets")["items"]]
    for job in api.read("/jobs")["items"]:
        parts = ["events"]
        if job["status"] == "succeeded":
            parts += ["predictions?format=json"] + ["report", "labels"] * (job["kind"] == "adapt")
        paths += [f"/jobs/{job['id']}/{part}" for part in parts]
    return {path: ok(api.get(path)) for path in paths}


def main(out: Path, scratch: Path) -> None:
    backbones = write_backbones(scratch / "backbones")
    with Stack(scratch, backbone_dir=backbones, precision="fp32") as stack:
        api = stack.serve().api
        jobs = use(api)
        picture = {"file": ("a.png", samples.TARGET_IMAGES["down/0.png"])}
        image_model = api.read(f"/jobs/{jobs['images']}")["model_id"]
        answers = {
            "jobs": jobs,
            "texts": TEXTS,
            "of_texts": ok(api.post("/predict", json={"model": "live", "texts": TEXTS})),
            "of_picture": ok(api.post("/predict", data={"model": image_model}, files=picture)),
            "read": read_everything(api),
        }
        (out / "bundle.zip").write_bytes(api.get("/models/live/export").content)
    (out / "answers.json").write_text(json.dumps(answers, separators=(",", ":")))
    with closing(sqlite3.connect(scratch / "data" / "adaptd.db")) as database:
        assert database.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
    shutil.make_archive(str(out / "data"), "zip", scratch / "data")
    shutil.rmtree(backbones / CNN)
    shutil.make_archive(str(out / "backbones"), "zip", backbones)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
