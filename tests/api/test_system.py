import re
import subprocess
import sys
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from adaptd.catalog.methods import METHODS
from tests.harness import samples
from tests.harness.api import ok, refused
from tests.harness.processes import wait_until


def metrics(api):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(api.get("/metrics").text)
        for sample in family.samples
    }


def test_it_is_ready_with_a_worker(api):
    assert wait_until(lambda: api.get("/readyz").is_success, "readiness")


def test_a_worker_touches_the_file_that_compose_checks(composed):
    assert wait_until(Path(composed.workers[0].environment["ADAPTD_HEARTBEAT_FILE"]).exists, "it")


def test_metrics_count_jobs_and_predictions(api, texts):
    before = metrics(api)
    job = api.adapt(*texts, **samples.TEXT_JOB)
    ok(api.post("/predict", json={"model": job["model_id"], "texts": ["soup"]}))
    after = metrics(api)
    for name in [
        ("adaptd_jobs", "succeeded"),
        ("adaptd_job_duration_seconds_gcount", "succeeded"),
        ("adaptd_predict_seconds_count", "text"),
    ]:
        assert after[name] == before.get(name, 0) + 1
    # A worker that an earlier test stopped may count until its lease runs out.
    wait_until(lambda: metrics(api)["adaptd_workers",] == 1, "a count of one worker")


def test_logs_carry_the_job_id(stack, text_job):
    assert stack.servers[0].logged("job queued", job_id=text_job["id"])
    assert stack.workers[0].logged("job succeeded", job_id=text_job["id"])


def test_the_catalog_is_listed(embedded):
    assert [method["name"] for method in embedded.api.read("/methods")["items"]] == list(METHODS)
    backbones = embedded.api.read("/backbones")["items"]
    assert {item["modality"] for item in backbones if item["default"]} == {"image", "text"}


def test_the_docs_page_loads_only_from_the_service(embedded):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', embedded.api.get("/docs").text)
    assert addresses
    for address in addresses:
        assert re.match("/[^/]", address)
        assert embedded.api.get(address).is_success


def test_the_frameworks_own_errors_are_problems_too(api):
    refused(api.get("/nowhere"), 404, "not_found")
    refused(api.get("/jobs/%00"), 404, "not_found")
    refused(api.patch("/jobs"), 405, "method_not_allowed")
    assert "limit" in refused(api.get("/jobs?limit=0"), 422, "invalid_input")
    assert "Content-Type" in refused(api.put("/aliases/a", data={"a": "b"}), 422, "invalid_input")


def test_neither_the_api_nor_the_worker_imports_torch():
    code = (
        "import sys, adaptd.api.app, adaptd_worker.runner.worker; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
