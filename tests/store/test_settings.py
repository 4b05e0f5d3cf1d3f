import logging
import re
from pathlib import Path

import pytest
import structlog

from adaptd.config.limits import DatasetLimits
from adaptd.config.logs import configure_logging
from adaptd.config.settings import Settings
from adaptd.errors import AdaptdError
from adaptd.store.backends import Store
from tests.harness.processes import free_port

SECRET = "hunter2hunter2"


def test_settings_reach_another_process_unchanged(monkeypatch, tmp_path):
    settings = Settings(
        data_dir=tmp_path, api_key=SECRET, allowed_backbones=["timm/*"], allow_open_bind=True
    )
    for name, value in settings.as_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings().model_dump() == settings.model_dump()
    assert SECRET not in repr(settings)


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"database_url": f"postgresql://a:{SECRET}@127.0.0.1:{free_port()}/a"}, "Cannot open"),
        ({"database_url": f"a:{SECRET}"}, "ADAPTD_DATABASE_URL"),
        ({"storage_url": f"s3://a:{SECRET}@bucket"}, "ADAPTD_STORAGE_URL"),
        ({"storage_url": "s3://bucket"}, "ADAPTD_S3_ACCESS_KEY_ID"),
    ],
)
def test_a_wrong_setting_is_named_and_its_secret_is_not(tmp_path, wrong, named):
    with pytest.raises(AdaptdError, match=named) as raised:
        Store(Settings(data_dir=tmp_path, **wrong))
    assert SECRET not in raised.value.detail


def test_the_operations_page_names_every_setting_and_no_other():
    page = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    named = {name.lower() for name in re.findall(r"ADAPTD_(\w+)", page)}
    assert named == Settings.model_fields.keys() - DatasetLimits.model_fields.keys()


def test_logs_hold_no_secret(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logging(Settings(api_key=SECRET))
    try:
        logging.getLogger("library").warning("redis://:p@ssword@host/0 refused %s", SECRET)
    finally:
        structlog.reset_defaults()
        logging.captureWarnings(False)
    assert "redis://:***@host/0 refused ***" in capsys.readouterr().err
