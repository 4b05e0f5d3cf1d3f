"""Two parties that each believe the job is theirs to end."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from signal import SIGCONT, SIGSTOP
from sqlite3 import connect

import pytest
import redis

from tests.harness.api import ok
from tests.harness.processes import is_frozen, wait_until

DROPPED = "attempt dropped: the job was cancelled or went to another worker"


@contextmanager
def second_worker(service):
    worker = service.add_worker()
    try:
        yield worker
    finally:
        worker.close()


@contextmanager
def frozen(service, pid):
    """Never while it holds SQLite's one write lock, which would hold up every other process."""
    if service.postgres:
        os.kill(pid, SIGSTOP)
    else:
        with closing(connect(service.settings["data_dir"] / "adaptd.db", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            os.kill(pid, SIGSTOP)
            wait_until(lambda: is_frozen(pid), "the signal to arrive")
    try:
        yield
    finally:
        os.kill(pid, SIGCONT)


def wait_until_dropped(service, job_id):
    wait_until(lambda: service.worker.logged(DROPPED, job_id=job_id), "the worker to give up")


@pytest.mark.parametrize(
    "service", ["composed", pytest.param("embedded", marks=pytest.mark.exhaustive)], indirect=True
)
def test_a_frozen_worker_wakes_with_a_finished_model_and_cannot_publish_it(service):
    job_id, pid = service.submit_and_hold("storing-jobs")
    with second_worker(service) as other:
        if service.redis:
            wait_until_redelivered(service, other, job_id)
        with frozen(service, pid):
            finished = service.api.wait(job_id)
    service.gates.open_all()
    wait_until_dropped(service, job_id)
    assert service.api.read(f"/jobs/{job_id}") == finished
    service.succeeded(job_id, attempts=2)
    service.wait_until_tidy()


def wait_until_redelivered(service, other, job_id):
    """The job outlasts Redis's visibility timeout: its message goes out again, to no effect."""
    with redis.Redis.from_url(service.redis.url) as broker:
        wait_until(lambda: not broker.exists("unacked", "adaptd"), "the message to be redelivered")
    # On its way to the other worker, the message is under neither key.
    dropped = "message dropped: the job is not queued"
    wait_until(lambda: other.logged(dropped, job_id=job_id), "the message to be dropped")
    job = service.api.read(f"/jobs/{job_id}")
    assert (job["status"], job["attempt"]) == ("running", 1)


def test_a_frozen_worker_wakes_during_training_and_starts_again(service):
    job_id, _ = service.submit_and_hold("checkpoint")
    with frozen(service, service.worker.worker_pid):
        service.api.wait(job_id, "queued")
    wait_until_dropped(service, job_id)
    service.succeeded(job_id, attempts=2)


def test_a_cancel_just_before_the_commit_leaves_no_model_and_no_file(service):
    job_id, _ = service.submit_and_hold("storing-jobs")
    ok(service.api.post(f"/jobs/{job_id}/cancel"))
    service.gates.open_all()
    wait_until_dropped(service, job_id)
    service.ended(job_id, "cancelled", attempts=1)
    service.wait_until_tidy()


def test_a_cancel_that_races_with_the_commit_answers_with_the_one_ending(service):
    for _ in range(3):
        job_id, _ = service.submit_and_hold("storing-jobs")
        with ThreadPoolExecutor(1) as pool:
            pool.submit(service.gates.open_all)
            answer = ok(service.api.post(f"/jobs/{job_id}/cancel"))
        service.succeeded(service.submit())  # the worker is done with the first
        assert service.ended(job_id, answer["status"], attempts=1) == answer
    service.wait_until_tidy()
