"""Runs the service on a data folder for as long as some program is using it.

Three file locks in the folder do the bookkeeping, since the system releases them however their
holder dies: the service holds `address`, each user shares `users`, and a starter holds `starting`.
"""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import httpx2

from adaptd.config.settings import Settings, http_url
from adaptd.errors import AdaptdError, Conflict
from adaptd.store.disk import make_private

START_SECONDS = 120
_EXIT_SECONDS = 10  # after it has stopped answering
LOG_NAME = "service.log"


@contextmanager
def embedded_service(data_dir: str | os.PathLike[str] | None = None) -> Iterator[str]:
    """Yields the URL of the service on `data_dir`, and starts one on a free port if none runs."""
    folder = (Settings(data_dir=Path(data_dir)) if data_dir else Settings()).data_dir
    process = None
    with _lock_file(folder, "users") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        try:
            with _lock_file(folder, "starting") as starting:
                fcntl.flock(starting, fcntl.LOCK_EX)
                if not _address(folder):
                    process = _start(folder)
                url = _wait_until_up(folder, process)
            with _explaining_a_stop(folder, process):
                yield url
        finally:
            # With other users left, the service stops by itself after the last of them.
            if process and _try_lock(users):
                process.terminate()
                process.wait()


@contextmanager
def announce(settings: Settings) -> Iterator[None]:
    """Claims the data folder for one service, and tells other programs where that listens."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    with _lock_file(settings.data_dir, "address") as address:
        if not _try_lock(address):
            raise Conflict(
                f"adaptd already serves {settings.data_dir} at {_address(settings.data_dir)}. "
                "Use that one, or choose another --data-dir."
            )
        address.truncate(0)
        address.write(http_url(host, settings.port))
        address.flush()
        yield


def stop_when_unused(folder: Path) -> None:
    """Sends this process SIGTERM once the last user has left or died."""

    def watch() -> None:
        with _lock_file(folder, "users") as users:
            fcntl.flock(users, fcntl.LOCK_EX)
            os.kill(os.getpid(), signal.SIGTERM)
            # Keep the lock until exit, so that a new user never joins a stopping service.
            threading.Event().wait()

    threading.Thread(target=watch, daemon=True).start()


def _start(folder: Path) -> subprocess.Popen[bytes]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--host=127.0.0.1", f"--port={port}", f"--data-dir={folder}", "--until-unused"]
    with (folder / LOG_NAME).open("wb") as log:
        # In its own session Ctrl-C misses it, which leaves the user time to cancel a job.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "adaptd", "serve", *options],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _wait_until_up(folder: Path, process: subprocess.Popen[bytes] | None) -> str:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline and not (process and process.poll() is not None):
        time.sleep(0.05)
        # Looking at the address takes its lock for a moment: leave a new service to take it first.
        url = (folder / "locks" / "address").read_text()
        if url and _answers(url):
            return url
    raise AdaptdError(f"The service did not start {_cause(folder, process)}", code="not_started")


@contextmanager
def _explaining_a_stop(folder: Path, process: subprocess.Popen[bytes] | None) -> Iterator[None]:
    try:
        yield
    except AdaptdError as error:
        if process and error.code == "unreachable":
            with suppress(subprocess.TimeoutExpired):
                if process.wait(_EXIT_SECONDS) > 0:
                    raise type(error)(f"The service stopped {_cause(folder, process)}") from error
        raise


def _cause(folder: Path, process: subprocess.Popen[bytes] | None) -> str:
    log = folder / LOG_NAME
    last_words = log.read_text(errors="replace").strip().rpartition("\n")[2] if process else ""
    return f"(see {log}). {last_words.removeprefix('Error: ')}"


def _answers(url: str) -> bool:
    try:
        return httpx2.get(f"{url}/healthz", trust_env=False).is_success
    except httpx2.TransportError:
        return False


def _address(folder: Path) -> str:
    """The running service's URL. An address that a dead service left behind is wiped."""
    with _lock_file(folder, "address") as address:
        if _try_lock(address):
            address.truncate(0)
        address.seek(0)
        return address.read()


def _lock_file(folder: Path, name: str) -> IO[str]:
    make_private(folder)
    (folder / "locks").mkdir(exist_ok=True)
    return (folder / "locks" / name).open("a+")


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
