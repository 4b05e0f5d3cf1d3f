"""Every method, at every depth: it trains, saves, reloads and predicts the same."""

import pytest
import torch

from adaptd.catalog.methods import METHODS
from adaptd.config.runtime import RuntimeSettings
from adaptd.models.classifier import Classifier
from tests.harness.jobs import MINILM, RESNET, VIT, contents, run_job
from tests.methods import tiny_backbones as tiny
from tests.methods.synthetic import TRAINED, brief

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def settings(vit, cnn, bert):
    """(method, depth, backbone) for each depth and modality that a method allows."""
    anywhere = [(0, vit), (2, vit), ("all", cnn), (0, bert), (2, bert), ("all", bert)]
    for method in TRAINED:
        only_vit = METHODS[method].needs_vision_transformer
        for setting in [(1, vit), (2, vit), ("all", vit)] if only_vit else anywhere:
            yield method, *setting


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    folder = tiny.write_backbones(tmp_path_factory.mktemp("backbones"))
    return RuntimeSettings(device="cpu", precision="fp32", backbone_dir=folder)


@pytest.fixture
def check_job(tmp_path, datasets, cache):
    def check(method, backbone, options, **fields):
        is_text = backbone in (MINILM, tiny.BERT)
        source, target = datasets["text" if is_text else "image"]
        params = brief(method) | ({} if is_text else {"image_size": 32})
        fields |= {"method": method, "backbone": backbone, "params": params}
        job = run_job(tmp_path, source, target, options=options, cache=cache, **fields)
        served = Classifier.load(job.bundle, options).predict(contents(target))
        tolerance = 1e-3 if options.precision == "fp32" else 0.02
        confidence = pytest.approx(job.predictions["confidence"], abs=tolerance)
        assert [each.confidence for each in served] == confidence
        for each, label in zip(served, job.predictions["label"], strict=True):
            assert each.label == label or each.confidence < 0.5 + tolerance
        return job

    return check


@pytest.mark.parametrize(
    ("method", "depth", "backbone"), list(settings(tiny.VIT, tiny.CNN, tiny.BERT))
)
def test_trains_saves_reloads_and_predicts_the_same(check_job, offline, method, depth, backbone):
    job = check_job(method, backbone, offline, trainable_blocks=depth)
    assert job.request.trainable_blocks == depth


@needs_gpu
@pytest.mark.parametrize(("method", "depth", "backbone"), list(settings(VIT, RESNET, MINILM)))
def test_the_same_holds_on_a_gpu(check_job, method, depth, backbone):
    check_job(method, backbone, RuntimeSettings(device="cuda"), trainable_blocks=depth)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(
    ("method", "modality"),
    [(name, modality) for name in TRAINED for modality in METHODS[name].paper_recipes],
)
def test_each_paper_recipe_runs_on_a_pretrained_backbone(check_job, method, modality, device):
    backbone = MINILM if modality == "text" else VIT if method == "cdtrans" else RESNET
    job = check_job(method, backbone, RuntimeSettings(device=device), recipe="paper")
    recipe = METHODS[method].paper_recipes[modality].params
    assert job.request.trainable_blocks == "all"
    assert (recipe | brief(method)).items() <= job.request.params.items()
