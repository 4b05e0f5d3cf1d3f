"""The service's folders lie on a small file system that only its own processes can see."""

import errno
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.faults.deployment import Deployment
from tests.harness import tiny
from tests.harness.api import ok, refused
from tests.harness.processes import Process, wait_until
from tests.harness.promises import check_ending
from tests.harness.servers import Postgres, Redis

DISK_BYTES = 16 * 1024**2
PRIVATELY = ["unshare", "--user", "--map-root-user", "--mount"]


class SmallDisk(Process):
    """A tmpfs in a mount namespace that lives as long as this process."""

    def __init__(self, folder):
        folder.mkdir()
        script = f'mount -t tmpfs -o size={DISK_BYTES} disk "$0" && echo mounted && exec sleep 1d'
        super().__init__([*PRIVATELY, "sh", "-c", script, folder], folder.with_suffix(".log"))
        self.folder = folder

    def is_ready(self):
        return "mounted\n" in self.output()

    @property
    def launcher(self):
        return ["nsenter", "--user", "--mount", "--preserve-credentials", "--target", self.pid]

    @property
    def seen_from_outside(self):
        return Path(f"/proc/{self.pid}/root{self.folder}")

    @contextmanager
    def full(self):
        filler = self.seen_from_outside / "filler"
        try:
            with filler.open("wb", buffering=0) as file, pytest.raises(OSError) as raised:
                for _ in range(DISK_BYTES // 4096 + 1):
                    file.write(bytes(4096))
            assert raised.value.errno == errno.ENOSPC
            yield
        finally:
            filler.unlink()


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    if not shutil.which("unshare") or subprocess.run([*PRIVATELY, "true"]).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Linux user namespaces")
    with SmallDisk(tmp_path_factory.mktemp("small") / "disk") as disk:
        yield disk


@pytest.fixture(
    scope="module", params=["embedded", pytest.param("composed", marks=pytest.mark.exhaustive)]
)
def service(request, disk, tmp_path_factory):
    folder, own = tmp_path_factory.mktemp("full"), disk.folder / request.param
    with ExitStack() as stack:
        kinds = (Postgres, Redis) if request.param == "composed" else ()
        servers = [stack.enter_context(kind(folder)) for kind in kinds]
        service = stack.enter_context(Deployment(folder, *servers))
        service.launcher = disk.launcher
        service.settings |= {
            "data_dir": own,
            "cache_dir": own / "cache",
            "storage_url": (own / "objects").as_uri(),
            "lease_seconds": 60,
        }
        service.start()
        service.settings["data_dir"] = disk.seen_from_outside / request.param
        yield service
    shutil.rmtree(disk.seen_from_outside / request.param)


def test_an_upload_that_does_not_fit_is_refused_and_leaves_the_space_free(service):
    large = ("large.txt", b"soup and bread\n" * (DISK_BYTES // 10))
    refused(service.api.post("/datasets", files={"file": large}), 507, "disk_full")
    service.succeeded(service.submit())


def test_a_full_disk_refuses_uploads_and_still_serves_results(service, disk):
    predictions = service.api.predictions(service.undisturbed)
    # The last job's checkpoint and scratch go after its end, which would make room again.
    service.wait_until_tidy()
    scratch = service.settings["data_dir"] / "cache" / "scratch"
    wait_until(lambda: not list(scratch.iterdir()), "scratch space to be freed")
    with disk.full():
        refused(service.api.post("/datasets", files={"file": tiny.texts(2)}), 507, "disk_full")
        assert service.api.predictions(service.undisturbed) == predictions
        ok(service.api.get("/healthz"))
    service.api.upload(tiny.texts(2))


@pytest.mark.parametrize("gate", ["load", "encode", "report", "storing-models"])
def test_the_disk_fills_during_a_job(service, disk, gate):
    api, target = service.api, service.api.upload(tiny.texts(gate))
    service.gates.arm(gate)
    job_id = api.submit(service.source, target, **tiny.JOB)
    service.gates.wait(gate)
    if gate == "report":  # a checkpoint that the worker has yet to replace would make room again
        wait_until(lambda: api.read(f"/jobs/{job_id}")["progress"]["stage"] == gate, "the worker")

    def noticed():
        waits = service.worker.logged("waiting for a server", job_id=job_id)
        return waits or api.read(f"/jobs/{job_id}")["finished_at"]

    with disk.full():
        service.gates.open_all()
        wait_until(noticed, "the worker to run out of space")
    job = api.wait(job_id)
    # Where SQLite was the first to run out, the worker has waited and lost nothing.
    if not (gate == "storing-models" and job["status"] == "succeeded" and not service.postgres):
        assert (job["status"], job["error"]["code"]) == ("failed", "disk_full"), job
    check_ending(api, job)
    service.succeeded(service.submit())
    service.wait_until_tidy()
