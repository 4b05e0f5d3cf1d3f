"""Redis, Postgres and S3 go away and come back. No process of the service is restarted."""

import socket
import time

import pytest
import redis

from tests.faults.deployment import LEASE_SECONDS
from tests.harness import tiny
from tests.harness.api import ok, refused
from tests.harness.processes import wait_until
from tests.harness.servers import S3
from tests.harness.stack import Stack

composed = pytest.mark.parametrize("service", ["composed"], indirect=True)


@composed
def test_redis_is_down_at_submit_and_comes_back_empty(service):
    running, _ = service.submit_and_hold("encode")
    queued = service.submit()
    service.redis.kill()
    unsent = service.submit()
    assert "broker" in refused(service.api.get("/readyz"), 503, "not_ready")
    service.gates.open_all()
    service.succeeded(running)
    wait_until(lambda: "Couldn't ack" in service.worker.output(), "the acknowledgement to fail")
    service.redis.start()
    service.succeeded(queued)
    service.succeeded(unsent)
    wait_until(lambda: service.api.get("/readyz").is_success, "readiness")


@composed
def test_redis_is_flushed(service):
    with redis.Redis.from_url(service.redis.url) as broker:
        taken = broker.hlen("unacked")
        jobs = [service.submit_and_hold("encode")[0], service.submit(), service.submit()]
        assert broker.llen("adaptd") >= 2
        assert broker.hlen("unacked") <= taken + 1  # a busy worker keeps no job from the others
        broker.flushall()
    service.gates.open_all()
    for job_id in jobs:
        service.succeeded(job_id)


@composed
def test_redis_is_read_only_for_a_while_as_in_a_failover(service):
    def refusals():
        return service.worker.output().count("Connection to broker lost")

    service.succeeded(service.submit())
    before = refusals()
    with (
        redis.Redis.from_url(service.redis.url) as broker,
        socket.create_server(("127.0.0.1", 0)) as silent_primary,
    ):
        broker.replicaof(*silent_primary.getsockname())
        try:
            job_id = service.submit()
            wait_until(lambda: refusals() > before or not service.worker.is_running, "a refusal")
        finally:
            broker.replicaof("NO", "ONE")
    assert service.worker.is_running
    service.succeeded(job_id)


@composed
def test_postgres_is_down_for_longer_than_a_lease_while_a_job_finishes(service):
    running, _ = service.submit_and_hold("storing-models")
    queued = service.submit()
    service.postgres.stop()
    service.gates.open_all()
    request = {"source": service.source, "target": service.target} | tiny.JOB
    refused(service.api.post("/jobs", json=request), 503, "unavailable")
    assert "database" in refused(service.api.get("/readyz"), 503, "not_ready")
    ok(service.api.get("/healthz"))
    wait_until(lambda: service.worker.logged("waiting for a server", job_id=running), "a retry")
    time.sleep(LEASE_SECONDS)  # the outage's length
    service.postgres.start()
    service.succeeded(running)
    service.succeeded(queued)
    service.wait_until_tidy()


@pytest.mark.exhaustive
def test_s3_is_down_when_a_job_starts(tmp_path):
    with S3(tmp_path) as s3, Stack(tmp_path, **tiny.SETTINGS, **s3.settings) as stack:
        api = stack.add_api().api
        job_id = api.submit(api.upload(tiny.texts(0)), api.upload(tiny.texts(1)), **tiny.JOB)
        s3.kill()
        worker = stack.add_worker()
        refused(api.post("/datasets", files={"file": tiny.texts(2)}), 503, "unavailable")
        wait_until(lambda: worker.logged("waiting for a server", job_id=job_id), "a retry")
        s3.start()
        job = api.wait(job_id)
        assert (job["status"], job["attempt"]) == ("succeeded", 1), job
        assert len(api.predictions(job_id)) == 24
