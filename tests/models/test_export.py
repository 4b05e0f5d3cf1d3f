import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput, LimitExceeded, UnsupportedFormat
from adaptd.models.classifier import Classifier
from adaptd.models.export import export_model, import_bundle
from adaptd.models.manifest import read_manifest
from tests.client.manual import code_blocks
from tests.harness.jobs import contents

FP32 = RuntimeSettings(precision="fp32")
STORED = Path(__file__).parent / "bundle_format_1"


def exported(tmp_path, job, format):
    export_model(job.bundle, format, tmp_path / "model.zip", RuntimeSettings())
    return tmp_path / "model.zip"


@pytest.mark.parametrize("name", ["tuned_text", "image", "refined_images"])
def test_onnx_matches_when_fed_as_the_manual_says(trained, tmp_path, monkeypatch, name):
    job, target = trained[name]
    items, manual = contents(target)[3:8], {}
    shutil.unpack_archive(exported(tmp_path, job, "onnx"), tmp_path)
    monkeypatch.chdir(tmp_path)
    exec("".join(code_blocks("docs/models.md", "python", "ONNX")), manual)

    if name != "tuned_text":
        answers = manual["predict_images"](map(io.BytesIO, items))
    else:
        items.append(b"tennis " * 300 + b"soup " * 300)  # longer than the model reads
        answers = manual["predict_texts"](item.decode() for item in items)
        check_padding_is_ignored(manual["session"])

    expected = Classifier.load(job.bundle, FP32).predict(items)
    rows = [[each.probabilities[label] for label in manual["labels"]] for each in expected]
    probabilities, label, confidence, unknown = answers
    np.testing.assert_allclose(probabilities, rows, atol=1e-3)
    np.testing.assert_allclose(confidence, [each.confidence for each in expected], atol=1e-3)
    assert [manual["labels"][at] for at in label] == [each.label for each in expected]
    assert unknown.tolist() == [each.unknown for each in expected]
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()


def check_padding_is_ignored(session):
    ids = np.array([[101, 11350, 102, 0, 0], [101, 1037, 5093, 2674, 102]])
    [together] = session.run(
        ["probabilities"], {"input_ids": ids, "attention_mask": ids.clip(max=1)}
    )
    [alone] = session.run(
        ["probabilities"], {"input_ids": ids[:1, :3], "attention_mask": [[1, 1, 1]]}
    )
    np.testing.assert_allclose(together[:1], alone, atol=1e-4)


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
        assert prediction.confidence == pytest.approx(max(probabilities.values()), abs=1e-3)
        assert not prediction.unknown


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 3}')
    with pytest.raises(UnsupportedFormat, match="Upgrade adaptd"):
        read_manifest(tmp_path)
