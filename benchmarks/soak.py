"""Small jobs through two APIs and two workers, on Postgres and Redis, under random faults.

    python -m benchmarks.soak --jobs 120 --seed 0

The seed fixes the faults and their delays, but not how the system schedules the processes. Exits 1
if a job is lost, stuck or doubled, or if storage and database disagree at the end. One fault is a
disaster: after a backup under load, everything is killed, the database is emptied, the stored files
are deleted, and the backup is restored. Needs the `dev` extra, and the programs of Postgres and
Redis.
"""

import argparse
import json
import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import redis

from tests.faults.deployment import Deployment
from tests.harness import tiny
from tests.harness.api import ok
from tests.harness.processes import Process, wait_until
from tests.harness.promises import check_ending, everything, misplaced_files
from tests.harness.servers import Postgres, Redis

JOB = tiny.JOB | {"params": {"epochs": 10, "steps_per_epoch": 20}}
JOBS_PER_FAULT = 3
LEASE_SECONDS = 3
FAULTS = (
    "kill api",
    "kill worker",
    "stop worker",
    "freeze worker",
    "kill training",
    "kill redis",
    "flush redis",
    "restart postgres",
    "crash postgres",
    "cancel",
    "lose everything",
)
Job = dict[str, Any]


class Soak:
    def __init__(self, service: Deployment, seed: int) -> None:
        self._service, self._random = service, random.Random(seed)
        self._calm = service.api.adapt(service.source, service.target, **JOB)["id"]
        self._cancelled: set[str] = set()
        self._struck: Counter[str] = Counter()

    def run(self, count: int, faults: Sequence[str]) -> dict[str, Any]:
        numbers, accepted, deck = list(range(count)), [], []
        with ThreadPoolExecutor(JOBS_PER_FAULT) as pool:
            while numbers:
                deck = deck or self._random.sample(faults, len(faults))
                fault, before, during = deck.pop(), numbers[:2], numbers[2:JOBS_PER_FAULT]
                del numbers[:JOBS_PER_FAULT]
                accepted += [self._submit(number) for number in before]
                with self._strike(fault, self._busy_job()):
                    late = pool.map(self._submit, during)
                    time.sleep(self._random.uniform(0, 2 * LEASE_SECONDS))
                accepted += late
                self._struck[fault] += 1
                print(f"{len(accepted):4} jobs accepted; {fault}", flush=True)
                wait_until(lambda: len(self._live()) <= JOBS_PER_FAULT, "the queue to shorten")
        wait_until(lambda: not self._live(), "every job to end")
        return self._check(accepted)

    def _submit(self, number: int) -> str:
        """As a careful client does: with one key, to either API, until it is accepted."""
        service = self._service
        body = {"source": service.source, "target": service.target, "name": str(number)} | JOB

        def accepted() -> str | None:
            for server in service.servers[:: 1 if number % 2 else -1]:
                with suppress(httpx2.TransportError):
                    headers = {"Idempotency-Key": str(number)}
                    response = server.api.post("/jobs", json=body, headers=headers)
                    if response.status_code != 503:
                        return ok(response, 202)["id"]
            return None

        return wait_until(accepted, f"job {number} to be accepted")

    def _live(self) -> list[Job]:
        time.sleep(0.1)
        return [job for job in everything(self._service.api, "/jobs") if not job["finished_at"]]

    def _busy_job(self) -> str:
        """One that has begun to train, or the newest if all were quicker than this."""

        def found() -> list[Job]:
            live = self._live()
            training = [j for j in live if j["status"] == "running" and j["progress"]["fraction"]]
            return training if live else everything(self._service.api, "/jobs")

        job_id = wait_until(found, "a job to train")[0]["id"]
        time.sleep(self._random.uniform(0, 0.3))
        return job_id

    @contextmanager
    def _strike(self, fault: str, job_id: str) -> Iterator[None]:
        """The fault lasts for the block."""
        service, postgres = self._service, self._service.postgres
        server = self._random.choice(service.servers)
        worker = max(service.workers, key=lambda worker: _last_start(worker, job_id))
        mend: Callable[[], object] | None = None
        match fault:
            case "kill api":
                mend = _end(server, signal.SIGKILL)
            case "kill worker":
                mend = _end(worker, signal.SIGKILL)
            case "stop worker":
                mend = _end(worker, signal.SIGTERM)
            case "freeze worker":
                worker.freeze()
                mend = worker.thaw
            case "kill training":
                _kill_if_training(worker.job_pids(job_id)[-1], worker)
            case "kill redis":
                mend = _end(service.redis, signal.SIGKILL)
            case "flush redis":
                with redis.Redis.from_url(service.redis.url) as broker:
                    broker.flushall()
            case "restart postgres":
                mend = _end(postgres, signal.SIGINT)
            case "crash postgres":
                mend = _end(postgres, signal.SIGQUIT)  # it recovers from its log
            case "cancel":
                ok(server.api.post(f"/jobs/{job_id}/cancel"))
                self._cancelled.add(job_id)
            case "lose everything":
                mend = self._back_up_and_lose_everything()
        try:
            yield
        finally:
            if mend:
                mend()

    def _back_up_and_lose_everything(self) -> Callable[[], None]:
        service = self._service
        backup = service.folder / f"backup-{self._struck.total()}"
        service.run("backup", backup)
        service.kill_everything()
        with closing(service.database()) as database, database.write() as connection:
            connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        shutil.rmtree(service.settings["data_dir"] / "objects")

        def restore() -> None:
            service.run("restore", backup)
            for process in service.workers + service.servers:
                process.start()

        return restore

    def _check(self, accepted: list[str]) -> dict[str, Any]:
        service = self._service
        jobs = [job for job in everything(service.api, "/jobs") if job["request"]["name"]]
        assert sorted(job["id"] for job in jobs) == sorted(accepted), "a job was lost or doubled"
        for job in jobs:
            check_ending(service.api, job)
            if job["status"] == "succeeded":
                service.succeeded(job["id"], job["attempt"], like=self._calm)
            elif job["status"] == "cancelled":
                assert job["id"] in self._cancelled, job
            else:
                assert (job["error"]["code"], service.retries(job["id"])) == ("crashed", 2), job
        if misplaced_files(service):
            service.age_abandoned_files()
        service.wait_until_tidy()
        return {
            "faults": self._struck,
            "jobs": Counter(job["status"] for job in jobs),
            "attempts": Counter(job["attempt"] for job in jobs),
        }


def _last_start(worker: Process, job_id: str) -> str:
    starts = worker.logged("job process started", job_id=job_id)
    return starts[-1]["timestamp"] if starts else ""


def _end(process: Process, number: int) -> Callable[[], object]:
    os.kill(process.pid, number)
    process.wait()
    return process.start


def _kill_if_training(pid: int, worker: Process) -> None:
    """If it has just ended, its id is no longer in the worker's session."""
    with suppress(ProcessLookupError):
        if os.getsid(pid) == worker.pid:
            os.kill(pid, signal.SIGKILL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--jobs", type=int, default=120, help="at most 990")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=FAULTS)
    arguments, started = parser.parse_args(), time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="adaptd-soak-"))
    print(f"Logs and data are in {folder}", flush=True)
    with (
        Postgres(folder) as postgres,
        Redis(folder) as broker,
        Deployment(folder, postgres, broker, LEASE_SECONDS) as service,
    ):
        service.start().add_worker()
        service.add_api()
        outcome = Soak(service, arguments.seed).run(arguments.jobs, arguments.faults)
    print(json.dumps(outcome | {"seconds": round(time.monotonic() - started)}, indent=2))


if __name__ == "__main__":
    main()
