"""Small jobs run beside a long one, with the same guarantees."""

import os
from signal import SIGKILL, SIGTERM

import pytest

from tests.harness import tiny
from tests.harness.api import ok


@pytest.fixture
def small(service):
    return [service.api.upload(tiny.texts(seed, count=12)) for seed in (10, 11)]


def test_small_jobs_pass_a_long_one_and_a_large_one_waits(service, small):
    api = service.api
    long, _ = service.submit_and_hold("encode")
    large = service.submit()
    calm = api.adapt(*small, **tiny.JOB)["id"]
    service.gates.arm("checkpoint")
    killed = api.submit(*small, **tiny.JOB)
    os.kill(service.gates.wait("checkpoint"), SIGKILL)
    service.succeeded(killed, attempts=2, like=calm)
    assert [api.read(f"/jobs/{job}")["status"] for job in (long, large)] == ["running", "queued"]
    service.gates.open_all()
    for job_id in (long, large):
        service.succeeded(job_id)
    service.succeeded(service.submit())  # the small jobs' messages have been dropped by now
    service.ended(calm, "succeeded", attempts=1)
    service.wait_until_tidy()


def test_a_refinement_that_is_not_small_passes_a_long_job(service):
    api = service.api
    parent = api.adapt(service.source, api.upload(tiny.texts(12)), **tiny.JOB)["id"]
    labels = {row["id"]: row["label"] for row in api.predictions(parent)[:4]}
    ok(api.put(f"/jobs/{parent}/labels", json={"labels": labels}))
    long, _ = service.submit_and_hold("encode")
    service.ended(ok(api.post(f"/jobs/{parent}/refine"), 202)["id"], "succeeded", attempts=1)
    assert api.read(f"/jobs/{long}")["status"] == "running"
    service.gates.open_all()
    service.succeeded(long)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("signal", "retries"), [(SIGTERM, 0), (SIGKILL, 1)])
def test_a_worker_that_ends_gives_up_both_of_its_jobs(service, small, signal, retries):
    long, _ = service.submit_and_hold("encode")
    service.gates.arm("load")
    beside = service.api.submit(*small, **tiny.JOB)
    service.gates.wait("load")
    service.signal_worker(signal)
    for job_id in (long, beside):
        service.ended(job_id, "succeeded", attempts=2)
        assert service.retries(job_id) == retries
