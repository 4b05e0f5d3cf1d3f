"""Every family, taken apart and frozen, gives what its own library gives."""

import io
import json

import numpy as np
import pytest
import timm
import torch
import transformers as hf
from PIL import Image

from adaptd.catalog.backbones import read_family
from adaptd.catalog.options import InputOptions
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput
from adaptd.models.backbone import Backbone
from adaptd.models.frozen import freeze, run_frozen
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import ImagePreprocessing, TextPreprocessing
from adaptd.models.parts import Segment
from adaptd.models.preprocessing import make_reader, read_preprocessing
from tests.harness.jobs import MINILM, RESNET, VIT

SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = SMALL | {"image_size": 32, "patch_size": 8, "initializer_range": 0.2}
TEXT = SMALL | {"vocab_size": 50, "intermediate_size": 64, "initializer_range": 0.2}
PIXELS = ImagePreprocessing(
    size=32, resize=32, squash=True, interpolation="bilinear", mean=[0.5] * 3, std=[0.25] * 3
)
TOKENS = TextPreprocessing(prefix="", max_tokens=16, pooling="mean")
PRECISIONS = pytest.mark.parametrize("precision", ["fp32", "bf16"])


def saved(folder, config):
    torch.manual_seed(0)
    model = hf.AutoModel.from_config(config).eval()
    model.save_pretrained(folder / "tiny")
    return model, Backbone.fetch("tiny", RuntimeSettings(backbone_dir=folder))


def assert_frozen_matches(backbone, preprocessing, items, expected, precision):
    hardware = Hardware.set_up(RuntimeSettings(precision=precision, device="cpu"))
    parts = list(freeze(backbone.load_parts(preprocessing), hardware))
    at_cut = run_frozen(Segment(parts[:-2]), items, hardware)
    pooled = torch.stack(run_frozen(Segment(parts[-2:]), at_cut, hardware)).float()
    error = (pooled - expected).norm() / expected.norm()
    assert error < (1e-4 if precision == "fp32" else 0.06)


@PRECISIONS
@pytest.mark.parametrize(
    "config",
    [
        hf.BertConfig(**TEXT),
        hf.RobertaConfig(**TEXT),
        hf.DistilBertConfig(vocab_size=50, dim=32, n_layers=2, n_heads=2, hidden_dim=64),
        hf.MPNetConfig(**TEXT),
    ],
    ids=lambda config: config.model_type,
)
@torch.no_grad()
def test_padded_texts_match_transformers_one_by_one(tmp_path, config, precision):
    model, backbone = saved(tmp_path, config)
    texts = [torch.randint(3, 50, (length,)) for length in (3, 11, 7, 11)]
    expected = torch.cat([model(input_ids=ids[None]).last_hidden_state.mean(1) for ids in texts])
    assert_frozen_matches(backbone, TOKENS, texts, expected, precision)


@PRECISIONS
@pytest.mark.parametrize(
    "config",
    [
        hf.SiglipConfig(
            vision_config=VISION | {"intermediate_size": 64},
            text_config=TEXT | {"bos_token_id": 1, "eos_token_id": 2},
        ),
        hf.Dinov2Config(**VISION),
        hf.ViTConfig(**VISION, intermediate_size=64),
        hf.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1]),
    ],
    ids=lambda config: config.model_type,
)
@torch.no_grad()
def test_images_match_transformers(tmp_path, config, precision):
    model, backbone = saved(tmp_path, config)
    images = torch.randint(256, (3, 3, 32, 32), dtype=torch.uint8)
    output = getattr(model, "vision_model", model)(pixel_values=(images / 255 - 0.5) / 0.25)
    expected = (
        output.last_hidden_state[:, 0] if config.model_type == "vit" else output.pooler_output
    )
    assert_frozen_matches(backbone, PIXELS, list(images), expected.flatten(1), precision)


@pytest.mark.parametrize("name", [RESNET, VIT])
@torch.no_grad()
def test_a_picture_gives_the_feature_that_timm_gives(name):
    noise = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)
    picture, encoded = Image.fromarray(noise).resize((400, 300)), io.BytesIO()
    picture.save(encoded, "PNG")
    model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    backbone = Backbone.fetch(name, RuntimeSettings())
    preprocessing = read_preprocessing(name, backbone.folder, backbone.family, InputOptions())
    [pixels] = make_reader(preprocessing, backbone.folder, 10**6)([encoded.getvalue()])
    ours = backbone.load_parts(preprocessing)(pixels[None])
    assert torch.cosine_similarity(ours, model(transform(picture)[None])) > 0.99


def test_a_long_text_keeps_its_beginning_and_its_end():
    backbone = Backbone.fetch(MINILM, RuntimeSettings())
    read = make_reader(TOKENS, backbone.folder, 0)
    short, long = b"first last", b"first " + b"filler " * 100 + b"last"
    whole, cut = read([short, long])
    assert len(cut) == TOKENS.max_tokens
    assert [*cut[:2], *cut[-2:]] == list(whole)
    assert read.count_truncated([short, long]) == 1


@pytest.mark.parametrize(
    ("pooling", "token"),
    [
        ({"pooling_mode": "cls"}, 0),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, 0),
        ({"pooling_mode": "lasttoken"}, -1),
        ({"pooling_mode_lasttoken": True}, -1),
    ],
)
@torch.no_grad()
def test_texts_are_pooled_as_their_backbone_says(tmp_path, pooling, token):
    model, backbone = saved(tmp_path, hf.BertConfig(**TEXT))
    texts = [torch.randint(3, 50, (length,)) for length in (3, 11, 7)]
    expected = torch.cat([model(input_ids=ids[None])[0][:, token] for ids in texts])
    assert_frozen_matches(backbone, read_pooled(backbone, pooling), texts, expected, "fp32")


def test_another_kind_of_pooling_is_refused(tmp_path):
    _, backbone = saved(tmp_path, hf.BertConfig(**TEXT))
    with pytest.raises(InvalidInput, match="pools its tokens by max"):
        read_pooled(backbone, {"pooling_mode": "max"})


def read_pooled(backbone, pooling):
    (backbone.folder / "tokenizer.json").touch()
    (backbone.folder / "1_Pooling").mkdir()
    (backbone.folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    return read_preprocessing("tiny", backbone.folder, backbone.family, InputOptions())


def test_a_configuration_that_names_other_files_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert", "transformers_weights": "x"}')
    with pytest.raises(Exception, match="not a plain image or text encoder"):
        read_family("odd", tmp_path)
