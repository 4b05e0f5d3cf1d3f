"""An imported bundle brings a backbone whose configuration its sender wrote."""

import io
import json

import pytest

from adaptd.api.models import _import
from adaptd.config.settings import Settings
from adaptd.errors import InvalidInput
from adaptd.store import models
from adaptd.store.backends import Store
from tests.harness import samples, tiny

BUNDLE = tiny.SETTINGS["backbone_dir"]


def bundle(config=None):
    files = {str(p.relative_to(BUNDLE)): p.read_bytes() for p in BUNDLE.rglob("*") if p.is_file()}
    if config:
        files["backbone/config.json"] = json.dumps(config)
    return io.BytesIO(samples.zipped(files)[1])


def test_the_operators_list_of_backbones_holds_for_imports(tmp_path):
    store = Store(Settings(data_dir=tmp_path))
    model = _import(store, bundle())
    store.settings.allowed_backbones = ["timm/*"]
    with pytest.raises(InvalidInput, match="does not allow"):
        _import(store, bundle())
    assert models.page(store, 10, None).items == [model]


@pytest.mark.parametrize("nested", [False, True])
def test_a_configuration_cannot_have_timm_open_a_local_file(tmp_path, nested):
    config = {"model_type": "timm_wrapper", "model_args": {"checkpoint_path": str(tmp_path / "a")}}
    if nested:
        config = {"model_type": "llava", "vision_config": config}
    with pytest.raises(InvalidInput, match="not a plain image or text encoder"):
        _import(Store(Settings(data_dir=tmp_path)), bundle(config | {"num_channels": 3}))
