"""Whatever timm architecture is accepted also runs."""

import pytest
import timm
import torch
from timm.models._hub import save_for_hf

from adaptd.catalog.backbones import Family, timm_family
from adaptd.catalog.options import InputOptions
from adaptd.config.runtime import RuntimeSettings
from adaptd.models.backbone import Backbone
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware
from adaptd.models.parts import Block, take_apart
from adaptd.models.preprocessing import read_preprocessing
from tests.models.test_backbones import PIXELS

VIT_MODULES = ("vision_transformer", "vision_transformer_hybrid", "deit")


def module_of(name):
    return timm.model_entrypoint(name).__module__.rpartition(".")[2]


def test_only_the_classes_that_we_can_take_apart_are_given_blocks():
    modules = {family: set() for family in Family}
    for name in timm.list_models():
        modules[timm_family(name)].add(module_of(name))
    assert modules[Family.TIMM_VIT] == set(VIT_MODULES)
    assert modules[Family.TIMM_RESNET] == {"resnet"}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@torch.no_grad()
def test_dinov3_gives_the_feature_that_timm_gives(tmp_path, precision):
    torch.manual_seed(0)
    model = timm.create_model("vit_tiny_patch16_dinov3_qkvb").eval()
    save_for_hf(model, tmp_path / "dinov3", safe_serialization=True)
    options = RuntimeSettings(device="cpu", precision=precision, backbone_dir=tmp_path)
    backbone = Backbone.fetch("dinov3", options)
    rule = read_preprocessing("", backbone.folder, backbone.family, InputOptions(image_size=32))
    images = torch.randint(256, (2, 3, 32, 32), dtype=torch.uint8)
    ours = Encoder(backbone, rule, Hardware.set_up(options)).run(list(images), "all", 0)
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (rule.mean, rule.std))
    expected = model((images / 255 - mean) / std)
    assert torch.cosine_similarity(torch.stack(ours).float(), expected).min() > 0.999


class Opaque(torch.nn.Module):
    """Like a frozen linear layer, it has no `weight` that its owner could read."""

    def __init__(self, linear):
        super().__init__()
        self.forward = linear.forward


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "name", [name for name in timm.list_models() if timm_family(name) == Family.TIMM_VIT]
)
@torch.no_grad()
def test_each_vision_transformer_runs_in_parts(name):
    with torch.device("meta"):
        model = timm.create_model(name, num_classes=0, depth=1, weight_init="skip").eval()
        images = torch.empty(2, 3, *model.patch_embed.img_size, dtype=torch.uint8)
        width, parts = model.head_hidden_size, take_apart(model, Family.TIMM_VIT, PIXELS)
        for module in [m for part in parts if isinstance(part, Block) for m in part.modules()]:
            for child_name, child in module.named_children():
                if type(child) is torch.nn.Linear:
                    setattr(module, child_name, Opaque(child))
        assert parts(images).shape == (2, width)
