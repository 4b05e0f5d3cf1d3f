"""A backup taken in the middle of a job, and restored after a kill."""

from tests.harness import tiny
from tests.harness.api import ok


def test_a_restore_after_a_kill_gives_the_service_as_it_was_backed_up(service, tmp_path):
    api, backup = service.api, tmp_path / "new" / "backup"
    deleted_later = api.upload(tiny.texts(20))
    running, queued = service.submit_and_hold("encode")[0], service.submit()
    service.run("backup", backup)
    datasets = api.read("/datasets", limit=1000)

    service.gates.open_all()
    lost_models = {api.wait(job_id)["model_id"] for job_id in (running, queued)}
    ok(api.delete(f"/datasets/{deleted_later}"), 204)
    api.upload(tiny.texts(21))
    assert "is running" in service.command("restore", backup, "--replace").stderr
    service.kill_everything()
    if not service.postgres:
        assert (service.settings["data_dir"] / "adaptd.db-wal").stat().st_size

    service.run("restore", backup, "--replace")
    for process in {service.server, service.worker}:
        process.start()
    assert api.read("/datasets", limit=1000) == datasets
    assert api.read(f"/datasets/{deleted_later}/items/0")["text"].endswith("s20")
    service.succeeded(running, attempts=2)
    service.succeeded(queued)
    assert service.retries(running) == 0
    assert not lost_models & {model["id"] for model in api.read("/models", limit=1000)["items"]}
    service.succeeded(service.submit())
    service.wait_until_tidy()
