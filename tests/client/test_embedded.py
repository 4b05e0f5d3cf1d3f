"""The service that a command starts for itself lives exactly as long as it is used."""

import json
import signal
from urllib.parse import urlsplit

import pytest

from adaptd.client import Client
from adaptd.embedded import embedded_service
from adaptd.errors import AdaptdError
from adaptd.launch.embedded import LOG_NAME
from tests.client.conftest import as_options
from tests.harness import samples
from tests.harness.processes import Process, has_exited, listens, wait_until
from tests.harness.stack import ADAPTD


def logged_pids(folder, event):
    lines = (folder / LOG_NAME).read_text().split("\n")[:-1]
    return [json.loads(line)["pid"] for line in lines if f'"{event}"' in line]


def start_endless_run(folder, texts):
    command = [ADAPTD, "run", *texts, *as_options(samples.ENDLESS_JOB), "--data-dir", folder]
    return Process(command, folder.with_name("run.log"))


def wait_for_training(run, folder):
    """Returns the worker's process and the job's."""
    wait_until(lambda: not run.is_running or "Started job" in run.output(), "the job")
    assert run.is_running, run.output()
    training = wait_until(lambda: logged_pids(folder, "job process started"), "training")
    return logged_pids(folder, "worker started") + training


def test_ctrl_c_cancels_the_job_and_leaves_no_process(tmp_path, texts):
    folder = tmp_path / "data"
    with start_endless_run(folder, texts) as run:
        pids = wait_for_training(run, folder)
        url = (folder / "locks" / "address").read_text()
        run.stop_signal = signal.SIGINT
        assert run.stop() == 130

    assert "is cancelled" in run.output()
    assert "Traceback" not in run.output()
    assert all(map(has_exited, pids))
    assert not listens(urlsplit(url).port)


def test_the_service_outlives_a_killed_starter_until_its_last_user_leaves(tmp_path, texts):
    folder = tmp_path / "data"
    with start_endless_run(folder, texts) as run:
        pids = wait_for_training(run, folder)
        with embedded_service(folder) as url, Client(url) as client:
            run.kill()
            [job] = client.jobs()
            assert client.cancel(job.id).status == "cancelled"

    wait_until(lambda: all(map(has_exited, pids)), "the worker to stop")
    assert not listens(urlsplit(url).port)


def test_a_service_that_cannot_start_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("ADAPTD_STORAGE_URL", "carrier-pigeon://loft")
    with pytest.raises(AdaptdError, match="ADAPTD_STORAGE_URL"), embedded_service(tmp_path):
        pass


def test_a_worker_that_cannot_start_ends_the_wait_and_names_the_log(tmp_path, monkeypatch, texts):
    (tmp_path / "adaptd_worker.py").write_text(
        "import time; time.sleep(3); import a_missing_library"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with (
        pytest.raises(AdaptdError, match=f"{LOG_NAME}.*worker cannot start"),
        embedded_service(tmp_path / "data") as url,
        Client(url, patience=0) as client,
    ):
        client.wait(client.adapt(*(client.upload(file).id for file in texts)).id)
    assert "a_missing_library" in (tmp_path / "data" / LOG_NAME).read_text()
