"""A new service with an empty feature cache, and ways to watch it."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx2
import psutil

from adaptd.client import Client
from adaptd.schemas.jobs import Job


@dataclass(frozen=True)
class Service:
    url: str
    client: Client
    process: psutil.Process

    def run_job(self, source: Path, target: Path, **request: Any) -> tuple[Job, float]:
        """The job, and the seconds from upload to predictions."""
        client, started = self.client, time.perf_counter()
        job = client.adapt(client.upload(source).id, client.upload(target).id, **request)
        job = client.wait(job.id)
        client.predictions(job.id)
        return job, time.perf_counter() - started

    def events(self, job: Job, kind: str) -> list[tuple[float, dict[str, Any]]]:
        """Each with its time in seconds."""
        events = httpx2.get(f"{self.url}/jobs/{job.id}/events").json()["items"]
        return [
            (datetime.fromisoformat(event["at"]).timestamp(), event)
            for event in events
            if event["type"] == kind
        ]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command: list[str], ready_url: str, **environment: str) -> Iterator[psutil.Process]:
    process = psutil.Popen(
        [sys.executable, *command],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + 180
        while not _answers(ready_url):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not start")
            time.sleep(0.05)
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            process.terminate()
            for straggler in psutil.wait_procs(family, timeout=5)[1]:
                straggler.kill()


def _answers(url: str) -> bool:
    try:
        return httpx2.get(url).is_success
    except httpx2.TransportError:
        return False


@contextmanager
def new_service(
    command: str = "serve", *, settle: bool = True, **settings: Any
) -> Iterator[Service]:
    """With `settle`, waits until the worker has finished importing and the machine is idle."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    ready = f"{url}/readyz" if command == "serve" else f"{url}/healthz"
    with tempfile.TemporaryDirectory() as folder:
        settings |= {"port": port, "data_dir": folder, "cache_dir": ""}
        variables = {f"ADAPTD_{name.upper()}": str(value) for name, value in settings.items()}
        with (
            running(["-m", "adaptd", command], ready, **variables) as process,
            Client(url) as client,
        ):
            while settle and _is_working(process):
                pass
            yield Service(url, client, process)


def _is_working(process: psutil.Process) -> bool:
    family = [process, *process.children(recursive=True)]
    try:
        before = sum(member.cpu_times().user for member in family)
        time.sleep(0.5)
        return sum(member.cpu_times().user for member in family) - before > 0.05
    except psutil.NoSuchProcess:  # the one that tries the device has just ended
        return True


class PeakMemory:
    """The most bytes that `process`, or with `children` a training process of its, holds."""

    def __init__(self, process: psutil.Process, *, children: bool) -> None:
        self._process, self._children = process, children
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self.bytes = 0

    def __enter__(self) -> "PeakMemory":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                watched = _forks(self._process) if self._children else [self._process]
                self.bytes = max([self.bytes, *(member.memory_info().rss for member in watched)])


def _forks(service: psutil.Process) -> list[psutil.Process]:
    """Without the server that they are forked from, whose size would hide a small job's."""
    family = service.children(recursive=True)
    return [member for member in family if member.cmdline() == member.parent().cmdline()]
