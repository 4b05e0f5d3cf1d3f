"""Two APIs and a worker that share Postgres, Redis and S3, and no disk."""

import pytest
from obstore.store import S3Store

from tests.harness import samples
from tests.harness.api import ok, refused
from tests.harness.planted import Planted, found
from tests.harness.processes import wait_until
from tests.harness.servers import S3, Redis, fresh_database
from tests.harness.stack import Stack


@pytest.fixture
def s3(tmp_path):
    with S3(tmp_path) as server:
        yield server


@pytest.fixture
def cluster(tmp_path, postgres_url, s3):
    with (
        Redis(tmp_path) as redis,
        fresh_database(postgres_url) as url,
        Stack(tmp_path, database_url=url, broker_url=redis.url, **s3.settings) as stack,
    ):
        for name, add in [("w", stack.add_worker), ("a", stack.add_api), ("b", stack.add_api)]:
            add(data_dir=tmp_path / name, cache_dir=tmp_path / name, sweep_seconds=0.1)
        yield stack


def test_each_process_sees_at_once_what_another_did(cluster, s3, tmp_path):
    a, b = (server.api for server in cluster.servers)
    bucket = S3Store.from_url(
        s3.settings["storage_url"],
        region="us-east-1",
        client_options={"allow_http": True},
        **{name[3:]: value for name, value in s3.settings.items() if name.startswith("s3_")},
    )
    source, target = a.upload(samples.SOURCE_TEXT), b.upload(samples.TARGET_TEXT)
    jobs = [api.adapt(source, target, **samples.TEXT_JOB) for api in (a, b)]
    labels = [label for _, label in samples.TARGET_ROWS]
    assert [row["label"] for row in b.predictions(jobs[0]["id"])] == labels
    assert a.read(f"/datasets/{target}/items/0")["text"] == samples.TARGET_TEXTS[0]

    for job in jobs:
        ok(a.put("/aliases/live", json={"model": job["model_id"]}))
        answer = ok(b.post("/predict", json={"model": "live", "texts": samples.TARGET_TEXTS}))
        assert answer["model"] == job["model_id"]
        assert [prediction["label"] for prediction in answer["predictions"]] == labels

    wait_until(lambda: a.read("/models/live/traffic")["count"] == 12, "the other API's counts")
    assert a.read("/models/live/traffic")["estimated_accuracy"]
    assert ok(b.post("/aliases/live/rollback"))["model"] == jobs[0]["model_id"]

    worker, planted = cluster.workers[0], Planted(a)
    a.adapt(source, planted.dataset, **samples.TEXT_JOB | {"trainable_blocks": 1})
    b.read(f"/datasets/{planted.dataset}/items")
    machines = [tmp_path / name for name in "wab"]
    traces = planted.traces(tmp_path / "w")
    assert all(found(traces, [tmp_path / name]) for name in "wb")
    worker.kill()
    planted.delete_with_its_jobs_and_models()
    assert found(traces, [tmp_path / "w"])
    worker.start()
    wait_until(lambda: not found(traces, machines), "every machine to erase the dataset")

    assert bucket.list().collect()
    assert all(list(tmp_path.glob(f"{name}/copies/*")) for name in "wb")
    ok(a.delete("/aliases/live"), 204)
    for job in jobs:
        ok(a.delete(f"/models/{job['model_id']}"), 204)
        request = {"model": job["model_id"], "texts": ["soup"]}
        refused(b.post("/predict", json=request), 404, "not_found")
        ok(a.delete(f"/jobs/{job['id']}"), 204)
    for dataset in (source, target):
        ok(a.delete(f"/datasets/{dataset}"), 204)
    wait_until(lambda: not bucket.list().collect(), "an empty bucket")
    wait_until(lambda: not list(tmp_path.glob("?/copies/*")), "local copies to go")
    for process in cluster.servers + cluster.workers:
        assert s3.settings["s3_secret_access_key"] not in process.output()
