"""int8 features: near those of fp32, the same in any batch, and only for models fitted on them."""

import json
import os
import shutil
import subprocess
import sys

import diskcache
import pytest
import torch
from torch import nn

from adaptd.catalog.options import InputOptions
from adaptd.config.runtime import RuntimeSettings, ServingSettings
from adaptd.errors import AdaptdError
from adaptd.models import hardware
from adaptd.models.backbone import Backbone
from adaptd.models.classifier import Classifier
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware
from adaptd.models.int8 import Channels, Int8Linear, observe
from adaptd.models.manifest import MANIFEST, read_manifest
from adaptd.models.preprocessing import read_preprocessing
from adaptd.serving.model_cache import ModelCache
from adaptd.store.feature_files import VERSION_FOLDER
from tests.devices import hard_shift
from tests.harness.jobs import MINILM, VIT, contents, run_bulk, run_job, small_datasets
from tests.methods import tiny_backbones as tiny

pytestmark = pytest.mark.skipif(
    not hardware._has_int8(torch.device("cpu")), reason="needs an x86 CPU with AVX2"
)
SHORT = {"epochs": 1, "steps_per_epoch": 3, "batch_size": 4}


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    return {kind: small_datasets(tmp_path_factory.mktemp(kind), kind) for kind in ("image", "text")}


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tiny.write_backbones(tmp_path_factory.mktemp("backbones"))
    hard_shift.write_backbones(folder)
    return lambda precision: ServingSettings(device="cpu", precision=precision, backbone_dir=folder)


def encoder_of(name, options):
    backbone = Backbone.fetch(name, options)
    rule = read_preprocessing(name, backbone.folder, backbone.family, InputOptions())
    return Encoder(backbone, rule, Hardware.set_up(options))


def confidences(classifier, target):
    return [row.confidence for row in classifier.predict(contents(target))]


@torch.no_grad()
def test_smoothing_keeps_small_channels_beside_a_large_one():
    torch.manual_seed(0)
    linear, sizes = nn.Linear(64, 32), torch.tensor([100.0, *[1] * 63])
    linear.weight /= sizes
    probe, tokens = torch.randn(2, 100, 64) * sizes
    seen, flat = observe(linear, [linear], probe)[linear], Channels(torch.zeros(64), torch.ones(64))
    smoothed, plain = (
        (Int8Linear(linear, c)(tokens) - linear(tokens)).norm() for c in (seen, flat)
    )
    assert smoothed < plain / 2


@pytest.mark.parametrize(("name", "modality"), [(MINILM, "text"), (VIT, "image")])
def test_features_are_near_fp32s_and_owe_nothing_to_the_batch(datasets, name, modality):
    rounded, exact = (
        encoder_of(name, RuntimeSettings(device="cpu", precision=each)) for each in ("int8", "fp32")
    )
    inputs = exact.read(contents(datasets[modality][0])[:4])
    together, expected = (torch.stack(each.run(inputs, "all", 0)) for each in (rounded, exact))
    assert 0.98 < torch.cosine_similarity(together, expected).min() < 0.999999
    alone = torch.stack([rounded.run([item], "all", 0)[0] for item in inputs])
    torch.testing.assert_close(together, alone)
    assert rounded.key != exact.key


@pytest.mark.parametrize(("backbone", "depth"), [(tiny.BERT, 0), (tiny.BERT, 2), (tiny.VIT, 1)])
def test_a_model_is_served_on_the_features_that_it_was_fitted_on(
    tmp_path, settings, datasets, backbone, depth
):
    source, target = datasets["text" if backbone == tiny.BERT else "image"]
    request = {"method": "safn", "backbone": backbone, "trainable_blocks": depth, "params": SHORT}
    job = run_job(tmp_path, source, target, options=settings("int8"), **request)
    assert read_manifest(job.bundle).precision == "int8"
    expected = pytest.approx(job.predictions["confidence"], abs=1e-5)
    assert confidences(Classifier.load(job.bundle, settings("auto")), target) == expected
    assert confidences(Classifier.load(job.bundle, settings("fp32")), target) != expected


def test_a_backbone_that_is_trained_whole_stays_in_floats(tmp_path, settings, datasets):
    request = {"method": "safn", "backbone": tiny.VIT, "trainable_blocks": "all", "params": SHORT}
    job = run_job(tmp_path, *datasets["image"], options=settings("int8"), **request)
    assert read_manifest(job.bundle).precision == "fp32"


def test_a_refinement_records_its_own_precision(tmp_path, settings, datasets):
    source, target = datasets["text"]
    first = run_job(tmp_path / "a", source, target, options=settings("int8"), backbone=tiny.BERT)
    lesson = {"parent": first.as_parent(), "taught": {0: "food"}}
    refined = run_job(tmp_path / "b", None, target, options=settings("fp32"), **lesson)
    assert read_manifest(refined.bundle).precision == "fp32"


def test_a_bulk_prediction_by_trained_blocks_caches_no_activations(tmp_path, datasets):
    source, target = datasets["text"]
    request = {"method": "safn", "backbone": MINILM, "trainable_blocks": 1, "params": SHORT}
    job = run_job(tmp_path / "job", source, target, **request)
    run_bulk(tmp_path, job, target)
    with diskcache.Cache(tmp_path / "cache" / VERSION_FOLDER) as cache:
        assert {key.split("/")[1] for key in cache} == {"0"}


def test_a_second_backbone_and_class_names_work_in_int8(tmp_path, settings):
    source, target = hard_shift.store_datasets(tmp_path)
    job = run_job(tmp_path, source, target, options=settings("int8"))
    served = Classifier.load(job.bundle, settings("auto"))
    assert served.companion.hardware.is_int8
    assert confidences(served, target) == pytest.approx(job.predictions["confidence"], abs=1e-4)


def test_a_model_that_was_fitted_in_floats_or_earlier_never_reads_int8(
    tmp_path, settings, datasets
):
    source, target = datasets["text"]
    jobs = {
        each: run_job(tmp_path / each, source, target, options=settings(each), backbone=tiny.BERT)
        for each in ("int8", "fp32")
    }
    bundles = {name: job.bundle for name, job in jobs.items()}
    bundles["earlier"] = shutil.copytree(bundles["fp32"], tmp_path / "earlier")
    manifest = json.loads((bundles["earlier"] / MANIFEST).read_bytes())
    del manifest["precision"]
    (bundles["earlier"] / MANIFEST).write_text(json.dumps(manifest))
    models = ModelCache(settings("int8"), bundles.__getitem__)
    for name in bundles:
        expected = jobs.get(name, jobs["fp32"]).predictions["confidence"]
        assert confidences(models.load(name), target) == pytest.approx(expected, abs=1e-5)
    assert models.load("earlier").encoder is models.load("fp32").encoder


def test_a_cnn_stays_in_floats(settings):
    assert encoder_of(tiny.CNN, settings("int8")).key == encoder_of(tiny.CNN, settings("fp32")).key


def test_a_device_without_int8_refuses_it_and_serves_such_models_in_floats(monkeypatch):
    monkeypatch.setattr(hardware.platform, "machine", lambda: "aarch64")
    assert Hardware.for_model(RuntimeSettings(device="cpu"), "int8").precision == "fp32"
    with pytest.raises(AdaptdError, match="AVX2"):
        Hardware.set_up(RuntimeSettings(device="cpu", precision="int8"))


ON_AVX2 = """
import torch
from adaptd.config.runtime import RuntimeSettings
from adaptd.models.hardware import Hardware
from adaptd.models.int8 import Channels, Int8Linear

assert Hardware.set_up(RuntimeSettings(device="cpu", precision="auto")).precision == "int8"
linear, tokens = torch.nn.Linear(64, 16).requires_grad_(False), torch.ones(32, 64)
linear.weight[:], tokens[:, 0] = 1, 0
quantized = Int8Linear(linear, Channels(torch.zeros(64), torch.ones(64)))
torch.testing.assert_close(quantized(tokens), linear(tokens))
"""


def test_avx2_alone_chooses_int8_and_its_largest_sums_do_not_saturate():
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", ON_AVX2], env=environment, check=True)
