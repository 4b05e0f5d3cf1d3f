"""Every method, on real backbones: it trains, saves, reloads and predicts the same."""

import pytest
import torch

from adaptd.catalog.methods import METHODS
from adaptd.models.classifier import Classifier
from adaptd.models.options import ModelOptions
from tests.methods.synthetic import TRAINED, brief
from tests.training.jobs import MINILM, RESNET, VIT, contents, run_job

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


def backbones(method):
    if METHODS[method].needs_vision_transformer:
        return [(2, VIT), ("all", VIT)]
    return [(0, VIT), (1, MINILM), ("all", RESNET)]


@pytest.fixture
def check_job(tmp_path, datasets, cache):
    def check(method, backbone, device, params, **fields):
        source, target = datasets["text" if backbone == MINILM else "image"]
        params = brief(method, **params) | ({} if backbone == MINILM else {"image_size": 32})
        options = ModelOptions(device=device)
        fields |= {"method": method, "backbone": backbone, "params": params}
        job = run_job(tmp_path, source, target, options=options, cache=cache, **fields)
        served = Classifier.load(job.bundle, options).predict(contents(target))
        confidence = pytest.approx(job.predictions["confidence"], abs=0.02)
        assert [each.confidence for each in served] == confidence
        for each, label in zip(served, job.predictions["label"], strict=True):
            assert each.label == label or each.confidence < 0.52
        return job

    return check


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("method", "depth", "backbone"),
    [(method, *setting) for method in TRAINED for setting in backbones(method)],
)
def test_trains_saves_reloads_and_predicts_the_same(check_job, method, depth, backbone, device):
    job = check_job(method, backbone, device, {}, trainable_blocks=depth)
    assert job.request.trainable_blocks == depth


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("method", "modality"),
    [(name, modality) for name in TRAINED for modality in METHODS[name].paper_recipes],
)
def test_each_paper_recipe_runs_real_steps(check_job, method, modality, device):
    backbone = MINILM if modality == "text" else VIT if method == "cdtrans" else RESNET
    job = check_job(method, backbone, device, {}, recipe="paper")
    recipe = METHODS[method].paper_recipes[modality].params
    assert job.request.trainable_blocks == "all"
    assert (recipe | brief(method)).items() <= job.request.params.items()
