"""Jobs and predictions on a device other than the CPU, with untrained backbones.

test_devices.py runs this file in a process of its own, on the device that TEST_DEVICE names.
"""

import asyncio
import os
from contextlib import closing
from threading import current_thread, main_thread

import pytest
import torch

from adaptd.catalog.methods import METHODS
from adaptd.config.runtime import ServingSettings
from adaptd.models.classifier import Classifier
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import read_manifest
from adaptd.serving.predictor import Predictor
from adaptd_worker.linear.blend import Blender
from adaptd_worker.training import augmentation, loop
from adaptd_worker.training.prefetch import Prefetcher
from tests.devices import hard_shift, simulated
from tests.harness.jobs import contents, run_job, small_datasets
from tests.methods import synthetic
from tests.methods import tiny_backbones as tiny

DEVICE = os.environ["TEST_DEVICE"]
TOLERANCES = {"fp32": 2e-3, "fp16": 0.02, "bf16": 0.05}

if DEVICE == simulated.NAME:
    simulated.install()


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tiny.write_backbones(tmp_path_factory.mktemp("backbones"))
    hard_shift.write_backbones(folder)
    return lambda precision, device=DEVICE: ServingSettings(
        device=device, precision=precision, backbone_dir=folder
    )


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    return {kind: small_datasets(tmp_path_factory.mktemp(kind), kind) for kind in ("image", "text")}


def check_served_alike(job, target, options):
    """By `/predict` on the device, and by the export on a CPU."""
    with closing(Predictor(options, lambda _: job.bundle)) as predictor:
        on_device = asyncio.run(predictor.predict("model", contents(target)))
    cpu = options.model_copy(update={"device": "cpu"})
    on_cpu = Classifier.load(job.bundle, cpu).predict(contents(target))
    expected = pytest.approx(job.predictions["confidence"], abs=TOLERANCES[options.precision])
    for served in (on_device, on_cpu):
        assert [each.confidence for each in served] == expected


def test_the_device_refuses_tensors_from_the_cpu():
    values = torch.ones(3, device=DEVICE)
    assert (values[torch.tensor([0, 1])] * torch.tensor(2)).tolist() == [2, 2]
    for mixed in (lambda: values + torch.ones(3), lambda: torch.ones(3)[values.long()]):
        with pytest.raises(RuntimeError, match="device"):
            mixed()


def cases():
    """Each method at every depth. Quick runs take one for each, and vary it between methods."""
    for number, method in enumerate(synthetic.TRAINED):
        places = [(tiny.VIT, 2), (tiny.VIT, "all")]
        if not METHODS[method].needs_vision_transformer:
            places += [(tiny.BERT, 2), (tiny.CNN, "all"), (tiny.BERT, "all"), (tiny.VIT, 0)]
        for place, (backbone, depth) in enumerate(places):
            for kind, precision in enumerate(TOLERANCES):
                is_quick = (place, kind) == (number % len(places), number // 2 % len(TOLERANCES))
                marks = [] if is_quick else [pytest.mark.exhaustive]
                yield pytest.param(method, backbone, depth, precision, marks=marks)


@pytest.mark.parametrize(("method", "backbone", "depth", "precision"), list(cases()))
def test_a_method_trains(tmp_path, settings, datasets, method, backbone, depth, precision):
    source, target = datasets["text" if backbone == tiny.BERT else "image"]
    request = {"method": method, "backbone": backbone, "params": synthetic.brief(method)}
    options = settings(precision)
    job = run_job(tmp_path, source, target, options=options, trainable_blocks=depth, **request)
    check_served_alike(job, target, options)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_a_default_job_on_a_hard_image_shift_serves_two_backbones(tmp_path, settings, precision):
    source, target = hard_shift.store_datasets(tmp_path)
    job = run_job(tmp_path, source, target, options=settings(precision))
    assert read_manifest(job.bundle).companion is not None
    check_served_alike(job, target, settings(precision))


def test_a_default_job_on_texts_answers_as_on_a_cpu(tmp_path, settings, datasets):
    source, target = datasets["text"]
    on_device, on_cpu = (
        run_job(tmp_path / name, source, target, options=settings("fp32", name), backbone=tiny.BERT)
        for name in (DEVICE, "cpu")
    )
    expected = pytest.approx(on_cpu.predictions["confidence"], abs=TOLERANCES["fp32"])
    assert on_device.predictions["confidence"] == expected


def test_auto_trains_blocks_on_a_sample_of_tokens(tmp_path, settings, datasets, monkeypatch):
    monkeypatch.setattr(Blender, "weakness", None)  # an untrained backbone gives it no reason to
    source, target = datasets["text"]
    options = settings("bf16")
    job = run_job(tmp_path, source, target, options=options, backbone=tiny.BERT, trainable_blocks=1)
    assert "tuned_blocks" in [each.method for each in job.report.candidates]
    check_served_alike(job, target, options)


def test_training_resumes_from_a_checkpoint(tmp_path, settings, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    hardware, shift = Hardware.set_up(settings("fp32")), synthetic.shifted_clusters()
    params, weights = synthetic.brief("dann"), []
    for _ in ("trained", "restored"):
        task = synthetic.make("dann", shift, params, hardware=hardware)
        synthetic.train("dann", task, tmp_path / "checkpoint", (events := []).append)
        weights.append(synthetic.weights_of(task.network.cpu()))
    assert events == []
    assert synthetic.same_weights(*weights)


@pytest.mark.parametrize("view", ["random_crop", "resized_crop", "centre_crop", "distorted"])
def test_a_view_is_as_on_a_cpu(view):
    images, views = torch.randint(256, (48, 3, 20, 20), dtype=torch.uint8), []
    for device in (DEVICE, "cpu"):
        torch.manual_seed(0)
        views.append(getattr(augmentation, view)(images.to(device), 16).cpu().float())
    assert (views[0] - views[1]).abs().mean() < 0.5


def test_training_reads_each_batch_but_the_first_ahead(tmp_path, settings, datasets, monkeypatch):
    ahead, get = [], Prefetcher.get

    def noting(batches, rows):
        if len(rows) == 5:
            ahead.append(tuple(rows.tolist()) in batches._ahead)
        return get(batches, rows)

    monkeypatch.setattr(Prefetcher, "get", noting)
    params = {"epochs": 1, "steps_per_epoch": 3, "batch_size": 5}
    request = {"method": "source_only", "backbone": tiny.VIT, "params": params}
    run_job(tmp_path, *datasets["image"], options=settings("fp32"), trainable_blocks=1, **request)
    assert ahead == [False, True, True]


def test_a_prefetched_batch_is_read_once_and_on_another_thread(settings):
    hardware = Hardware.set_up(settings("fp32"))
    items = synthetic.InMemory(torch.randn(8, 3, 4), 1, hardware)
    reads, read = [], items.get
    items.get = lambda rows: reads.append((rows, current_thread() is main_thread())) or read(rows)
    batches, rows = Prefetcher(items), torch.tensor([5, 2])
    batches.prefetch(rows)
    batches.prefetch(rows)
    values = batches.get(rows).values
    assert values.device.type == hardware.device.type and values.cpu().equal(items.items[rows])
    assert reads == [([5, 2], False)]
