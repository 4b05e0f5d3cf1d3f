"""The hub stalls, refuses or is down."""

import shutil
from itertools import repeat

import pytest
from huggingface_hub import constants

from adaptd.catalog import hub as catalog
from adaptd.catalog.backbones import SUGGESTED
from adaptd.catalog.hub import ALL_FILES, CONFIG, PINNED, BackboneUnavailable, HubOutage
from adaptd.config.runtime import RuntimeSettings
from tests.harness import tiny
from tests.harness.api import ok, refused
from tests.harness.hub import FILES, NAME, STALL, Hub
from tests.harness.processes import wait_until
from tests.harness.stack import Stack


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as hub:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(catalog, "_PAUSE_SECONDS", (0, 0, 0))
        yield hub


def fetch(name=NAME, files=ALL_FILES):
    folder = catalog.fetch_backbone(name, RuntimeSettings(), files=files)
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_cached_backbone_needs_no_hub_and_part_of_one_is_completed(hub):
    assert fetch(files=(CONFIG,)).keys() == {CONFIG}
    assert fetch() == FILES
    hub.faults, hub.paths = repeat(503), []
    assert fetch() == FILES
    assert hub.paths == []


def test_a_timeout_of_years_for_a_slow_mirror_is_no_outage(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    assert fetch() == FILES


def test_passing_errors_are_retried(hub):
    hub.faults = iter([429, 503])
    assert fetch() == FILES


@pytest.mark.parametrize("fault", [429, 500, 503, STALL])
def test_an_outage_is_not_blamed_on_the_backbone(hub, monkeypatch, fault):
    if fault == STALL:
        monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.1)
    hub.faults = repeat(fault)
    with pytest.raises(HubOutage, match="Timeout" if fault == STALL else f"HTTP {fault}"):
        fetch()


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_is_final(hub, status):
    hub.faults = iter([status])
    with pytest.raises(BackboneUnavailable, match="HF_TOKEN"):
        fetch()


def test_offline_only_the_cache_is_used_whichever_program_filled_it(hub, monkeypatch, tmp_path):
    fetch()
    shutil.rmtree(next(tmp_path.glob("hub/*/trees")))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch() == FILES
    with pytest.raises(BackboneUnavailable, match="HF_HUB_OFFLINE"):
        fetch("tests/other")


def test_suggested_backbones_are_asked_for_by_commit(hub):
    for name in SUGGESTED:
        with pytest.raises(BackboneUnavailable):
            fetch(name)
        assert hub.paths[-1] == f"/api/models/{name}/revision/{PINNED[name]}"


@pytest.mark.exhaustive
def test_a_job_waits_out_an_outage_and_predict_answers_503(hub, tmp_path):
    with Stack(tmp_path) as stack:
        stack.environment = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": tmp_path / "api"}
        stack.environment["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
        api = stack.add_api().api
        datasets = [api.upload(tiny.texts(seed)) for seed in (0, 1)]
        job_id = api.submit(*datasets, **tiny.JOB | {"backbone": NAME})
        hub.faults = repeat(503)
        stack.environment["HF_HUB_CACHE"] = tmp_path / "worker"
        stack.add_worker()
        warnings = wait_until(lambda: api.read(f"/jobs/{job_id}")["warnings"], "a warning")
        assert warnings[0]["code"] == "hub_unavailable"
        hub.faults = iter(())
        job = api.wait(job_id)
        assert (job["status"], job["attempt"]) == ("succeeded", 1), job

        request = {"model": job["model_id"], "texts": ["soup"]}
        hub.faults = repeat(429)
        refused(api.post("/predict", json=request), 503, "hub_unavailable")
        hub.faults = iter(())
        ok(api.post("/predict", json=request))
        hub.faults = repeat(STALL)
        api.adapt(*datasets, **tiny.JOB | {"backbone": NAME})
