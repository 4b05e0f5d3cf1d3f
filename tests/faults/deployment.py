"""A running service that a test may harm, and a job whose undisturbed result is known."""

import os
import signal

import pytest

from adaptd.config.settings import Settings
from adaptd.store.database import Database
from adaptd.store.tables import garbage
from tests.harness import tiny
from tests.harness.gates import Gates
from tests.harness.processes import has_exited, wait_until
from tests.harness.promises import check_ending, everything, misplaced_files
from tests.harness.stack import Stack

# Tests wait for it to run out. Yet after an outage a busy machine must renew within a third of it.
LEASE_SECONDS = 6
# Fewer than the usual job has, which therefore stays queued behind one that is held at a gate.
SMALL_JOB_ITEMS = 32


class Deployment(Stack):
    """`adaptd serve` or, given Postgres and Redis, compose's API and worker."""

    def __init__(self, folder, postgres=None, redis=None, lease_seconds=LEASE_SECONDS):
        urls = {"database_url": postgres.url, "broker_url": redis.url} if postgres else {}
        timing = {"lease_seconds": lease_seconds, "sweep_seconds": 0.25, "visibility_seconds": 1}
        lanes = {"long_job_seconds": 0.1, "small_job_items": SMALL_JOB_ITEMS}
        super().__init__(folder, **tiny.SETTINGS, **timing, **lanes, **urls)
        self.postgres, self.redis = postgres, redis
        self.gates = Gates(folder / "gates")
        self.environment = self.gates.environment

    def start(self):
        if self.postgres:
            self.add_worker()
            self.add_api()
        else:
            self.serve()
        self.server, self.worker = self.servers[0], self.workers[0]
        self.source, self.target = (self.api.upload(tiny.texts(seed)) for seed in (0, 1))
        self.undisturbed = self.api.adapt(self.source, self.target, **tiny.JOB)["id"]
        return self

    def submit(self, request=tiny.JOB):
        return self.api.submit(self.source, self.target, **request)

    def submit_and_hold(self, gate, request=tiny.JOB):
        """The ids of the job and of the process that is held."""
        self.gates.arm(gate)
        job_id = self.submit(request)
        return job_id, self.gates.wait(gate)

    def signal_worker(self, number):
        """Ends it, and has another start: `adaptd serve` sees to that itself."""
        pid = self.worker.worker_pid
        os.kill(pid, number)
        wait_until(lambda: has_exited(pid), "the worker to end")
        if self.postgres:
            assert self.worker.wait() == (0 if number == signal.SIGTERM else -number)
            self.worker.start()
        wait_until(lambda: self.worker.worker_pid != pid, "another worker")

    def kill_everything(self):
        """As near to a power cut as the service's own processes can come."""
        workers = [worker.worker_pid for worker in self.workers if worker.is_running]
        for pid in workers:
            os.kill(pid, signal.SIGKILL)
        for process in self.servers + self.workers:
            process.kill()
        wait_until(lambda: all(map(has_exited, workers)), "the workers to end")

    def run(self, *arguments):
        finished = self.command(*arguments)
        assert finished.returncode == 0, finished.stderr

    def ended(self, job_id, status, attempts):
        job = self.api.wait(job_id)
        assert (job["status"], job["attempt"]) == (status, attempts), job
        check_ending(self.api, job)
        return job

    def succeeded(self, job_id, attempts=1, like=None):
        """Once, and with the predictions of a job that met no fault."""
        self.ended(job_id, "succeeded", attempts)
        found, expected = (
            [(row["label"], float(row["confidence"])) for row in self.api.predictions(job)]
            for job in (job_id, like or self.undisturbed)
        )
        assert found == [(label, pytest.approx(value, abs=1e-5)) for label, value in expected]

    def retries(self, job_id):
        """The interruptions that were counted against the job."""
        return sum(event.get("code") == "retrying" for event in self.api.events(job_id))

    def wait_until_tidy(self):
        wait_until(lambda: not misplaced_files(self), "stored files to match the database")

    def age_abandoned_files(self):
        """As if ADAPTD_ABANDONED_SECONDS had passed."""
        assert misplaced_files(self)
        database = self.database()
        with database.write() as connection:
            connection.execute(garbage.update().values(due=1))
        database.engine.dispose()

    def database(self):
        url = self.settings.get("database_url")
        return Database(Settings(data_dir=self.settings["data_dir"], database_url=url))

    def recover(self):
        """Leaves the next test a working service, even after a failure."""
        self.gates.open_all()
        for process in (self.postgres, self.redis, self.server, self.worker):
            if process and not process.is_running:
                process.start()
        live = [job for job in everything(self.api, "/jobs") if not job["finished_at"]]
        for job in live:
            self.api.post(f"/jobs/{job['id']}/cancel")
        if live:  # a cancelled job's process runs on for a moment, and could reach the next gate
            self.api.wait(self.submit())
