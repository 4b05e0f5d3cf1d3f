"""kill -9 and SIGTERM, of the training process, the worker and the API."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from signal import SIGHUP, SIGKILL, SIGTERM

import httpx2
import pytest

from tests.harness import tiny
from tests.harness.processes import has_exited, wait_until

exhaustive = pytest.mark.exhaustive


def stages(service, job_id):
    names = [event["stage"] for event in service.api.events(job_id) if event["type"] == "stage"]
    assert len(names) > 3
    return list(dict.fromkeys(names))


def cache_entries(service):
    """When each entry of the feature cache was written."""
    (path,) = service.settings["cache_dir"].glob("features/*/cache.db")
    with closing(sqlite3.connect(path)) as cache:
        return dict(cache.execute("SELECT key, store_time FROM Cache"))


@pytest.mark.parametrize("request_", [tiny.JOB, pytest.param(tiny.AUTO_JOB, marks=exhaustive)])
def test_the_training_process_is_killed_in_each_stage(service, request_):
    calm = service.api.adapt(service.source, service.target, **request_)["id"]
    for stage in stages(service, calm):
        job_id, pid = service.submit_and_hold(stage, request_)
        os.kill(pid, SIGKILL)
        service.succeeded(job_id, attempts=2, like=calm)
    service.wait_until_tidy()


def test_a_retry_resumes_from_the_cache_and_the_checkpoint(service):
    api, before = service.api, cache_entries(service)
    target = api.upload(tiny.texts(2))
    service.gates.arm("checkpoint")
    job_id = api.submit(service.source, target, **tiny.JOB)
    pid = service.gates.wait("checkpoint")
    wait_until(lambda: service.worker.logged("checkpoint stored", job_id=job_id), "the checkpoint")
    encoded = cache_entries(service)
    assert encoded.keys() > before.keys()
    os.kill(pid, SIGKILL)
    api.wait(job_id)
    assert cache_entries(service) == encoded
    steps = [event["step"] for event in api.events(job_id) if event["type"] == "losses"]
    assert steps == [1, 2, 3, 4, 5, 6]  # none was trained twice
    service.succeeded(job_id, 2, like=api.adapt(service.source, target, **tiny.JOB)["id"])
    service.wait_until_tidy()


def test_a_job_whose_process_keeps_dying_fails_and_the_queue_moves_on(service):
    job_id, pid = service.submit_and_hold("load")
    for _ in range(2):
        service.gates.arm("load")
        os.kill(pid, SIGKILL)
        pid = service.gates.wait("load")
    behind = service.submit()
    os.kill(pid, SIGKILL)
    error = service.ended(job_id, "failed", attempts=3)["error"]
    assert error["code"] == "crashed"
    assert "memory" in error["message"]
    service.succeeded(behind)


@exhaustive
def test_a_job_that_keeps_killing_its_worker_fails_and_the_queue_moves_on(service):
    job_id, _ = service.submit_and_hold("load")
    for _ in range(2):
        service.gates.arm("load")
        service.signal_worker(SIGKILL)
        service.gates.wait("load")
    behind = service.submit()
    service.signal_worker(SIGKILL)
    assert service.ended(job_id, "failed", attempts=3)["error"]["code"] == "crashed"
    service.succeeded(behind)


def test_the_worker_is_killed_between_storing_a_model_and_publishing_it(service):
    job_id, _ = service.submit_and_hold("storing-jobs")
    service.signal_worker(SIGKILL)
    service.succeeded(job_id, attempts=2)
    assert service.retries(job_id) == 1
    service.age_abandoned_files()
    service.wait_until_tidy()


@exhaustive
def test_the_worker_is_killed_in_each_stage(service):
    for stage in stages(service, service.undisturbed):
        job_id, pid = service.submit_and_hold(stage)
        service.signal_worker(SIGKILL)
        wait_until(lambda pid=pid: has_exited(pid), "the orphan to end")
        service.succeeded(job_id, attempts=2)
    service.wait_until_tidy()


@pytest.mark.parametrize(
    "service", ["composed", pytest.param("embedded", marks=exhaustive)], indirect=True
)
def test_sigterm_makes_the_worker_hand_its_job_back(service):
    job_id, pid = service.submit_and_hold("checkpoint")
    service.signal_worker(SIGTERM)
    assert has_exited(pid)
    service.succeeded(job_id, attempts=2)
    assert service.retries(job_id) == 0


@exhaustive
def test_sighup_ends_the_worker_like_any_process(service):
    job_id, _ = service.submit_and_hold("encode")
    service.signal_worker(SIGHUP)
    service.succeeded(job_id, attempts=2)


def end_the_api(service, job_id, pid, end):
    """`adaptd serve` takes its worker with it, which hands the job back. Otherwise it runs on."""
    worker = service.worker.worker_pid
    end()
    if not service.postgres:
        wait_until(lambda: has_exited(worker) and has_exited(pid), "the worker to end")
    service.gates.open_all()
    service.server.start()
    service.succeeded(job_id, attempts=1 if service.postgres else 2)
    assert service.retries(job_id) == 0


def test_the_api_is_killed_during_an_upload_and_a_job(service):
    datasets = service.api.read("/datasets")
    job_id, pid = service.submit_and_hold("checkpoint")
    queued = service.submit()
    service.gates.arm("storing-datasets")
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(service.api.upload, tiny.texts(3))
        service.gates.wait("storing-datasets")
        end_the_api(service, job_id, pid, service.server.kill)
    assert isinstance(upload.exception(), httpx2.TransportError)
    service.succeeded(queued)
    assert service.api.read("/datasets") == datasets
    service.age_abandoned_files()
    service.wait_until_tidy()
    scratch = service.settings["cache_dir"] / "scratch"
    wait_until(lambda: not list(scratch.iterdir()), "scratch space to be freed")


@exhaustive
def test_the_api_is_killed_in_each_stage(service):
    for stage in stages(service, service.undisturbed):
        end_the_api(service, *service.submit_and_hold(stage), service.server.kill)


@exhaustive
def test_sigterm_stops_the_api_cleanly(service):
    def stop():
        assert service.server.stop() == 0

    end_the_api(service, *service.submit_and_hold("encode"), stop)
