import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from tokenizers import Tokenizer

from adaptd.errors import InvalidInput, LimitExceeded, UnsupportedFormat
from adaptd.models.classifier import Classifier
from adaptd.models.export import export_model, import_bundle
from adaptd.models.manifest import read_manifest
from adaptd.models.options import ModelOptions
from tests.training.jobs import contents

FP32 = ModelOptions(precision="fp32")
STORED = Path(__file__).parent / "bundle_format_1"


def exported(tmp_path, job, format):
    export_model(job.bundle, format, tmp_path / "model.zip", ModelOptions())
    return tmp_path / "model.zip"


def test_a_bundle_predicts_with_no_hub_and_no_service(trained, tmp_path):
    archive = exported(tmp_path, trained["tuned_text"][0], "bundle")
    program = f"""
from adaptd.models.classifier import Classifier
model = Classifier.load({str(archive)!r})
print(*(prediction.label for prediction in model.predict(["tomato soup", "a tennis match"])))
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    printed = subprocess.check_output([sys.executable, "-c", program], env=offline, text=True)
    assert printed.split() == ["food", "sport"]


@pytest.mark.parametrize("name", ["tuned_text", "image"])
def test_onnx_matches_with_only_the_files_in_its_zip(trained, tmp_path, name):
    job, target = trained[name]
    items = contents(target)[3:8]
    shutil.unpack_archive(exported(tmp_path, job, "onnx"), tmp_path)
    rule = json.loads((tmp_path / "preprocessing.json").read_text())
    if rule["modality"] == "text":
        tokenizer = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
        tokenizer.enable_padding()
        encoded = tokenizer.encode_batch([rule["prefix"] + item.decode() for item in items])
        inputs = {
            "input_ids": np.array([text.ids for text in encoded]),
            "attention_mask": np.array([text.attention_mask for text in encoded]),
        }
    else:
        inputs = {"pixels": np.stack([fit(Image.open(io.BytesIO(item)), rule) for item in items])}
    [probabilities] = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, inputs)
    labels = json.loads((tmp_path / "labels.json").read_text())
    expected = Classifier.load(job.bundle, FP32).predict(items)
    np.testing.assert_allclose(
        probabilities, [[p.probabilities[label] for label in labels] for p in expected], atol=1e-3
    )
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()


def fit(image, rule):
    share = rule["size"] / rule["resize"]
    width, height = image.size if rule["squash"] else [min(image.size)] * 2
    left, top = (image.width - width * share) / 2, (image.height - height * share) / 2
    box = (left, top, image.width - left, image.height - top)
    resample = Image.Resampling[rule["interpolation"].upper()]
    return np.array(image.resize((rule["size"], rule["size"]), resample, box))


@pytest.fixture(scope="module")
def members(trained, tmp_path_factory):
    archive = exported(tmp_path_factory.mktemp("export"), trained["image"][0], "bundle")
    with zipfile.ZipFile(archive) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def import_members(members, folder, max_bytes=2**30):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return import_bundle(archive, folder, max_bytes)


def test_a_bundle_zipped_again_in_a_folder_imports_without_its_strays(members, tmp_path):
    rezipped = {f"model/{name}": content for name, content in members.items()}
    manifest = import_members(rezipped | {"model/notes.py": b""}, tmp_path)
    assert manifest.labels == ["across", "down"]
    assert not list(tmp_path.rglob("*.py"))


@pytest.mark.parametrize(
    "name", ["manifest.json", "weights.safetensors", "backbone/model.safetensors"]
)
def test_a_damaged_or_incomplete_bundle_is_refused(members, tmp_path, name):
    with pytest.raises(InvalidInput, match="damaged"):
        import_members(members | {name: members[name][:-9]}, tmp_path)
    with pytest.raises(InvalidInput, match=f"has no {name}"):
        import_members({key: members[key] for key in members if key != name}, tmp_path)


def test_a_bundle_past_the_limit_is_refused_unopened(members, tmp_path):
    with pytest.raises(LimitExceeded):
        import_members(members, tmp_path, max_bytes=1000)
    assert not list(tmp_path.iterdir())


def test_a_stored_bundle_of_format_1_still_predicts_the_same():
    expected = json.loads((STORED / "expected.json").read_text())
    predictions = Classifier.load(STORED, FP32).predict(list(expected))
    for prediction, probabilities in zip(predictions, expected.values(), strict=True):
        assert prediction.probabilities == pytest.approx(probabilities, abs=1e-3)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(UnsupportedFormat, match="Upgrade adaptd"):
        read_manifest(tmp_path)
