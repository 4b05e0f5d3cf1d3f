"""The process in which one job runs.

It is forked from a server that has imported the jobs and done nothing else. So the worker never
loads torch, a job pays for no import and frees its memory when it ends, and a crash is a status.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Self, cast

import structlog

from adaptd.catalog.hub import HubOutage
from adaptd.config.logs import configure_logging
from adaptd.config.settings import Settings
from adaptd.errors import AdaptdError
from adaptd.store.disk import is_disk_full
from adaptd_worker.jobs.orders import PredictOrder, TrainOrder
from adaptd_worker.progress.events import Emit, Event, Warned

log = structlog.get_logger(__name__)

_LONGEST_PAUSE_SECONDS = 60
_CONTEXT = multiprocessing.get_context("forkserver")
# Starting a process polls all the others, and a status can be read only once.
_PROCESS_TABLE = threading.Lock()

# Of the processes that this thread starts. Above 0, so that an API on the machine stays quick.
NICENESS = ContextVar("niceness", default=10)


@dataclass(frozen=True)
class Done:
    request: dict[str, Any] | None  # of an adaptation, with every default resolved


@dataclass(frozen=True)
class Failed:
    code: str
    message: str


@dataclass(frozen=True)
class Crashed:
    """Not the job's own verdict, so another attempt may well succeed."""

    cause: str


Ending = Done | Failed | Crashed


def start_fork_server() -> None:
    # Where pandas is installed, pyarrow imports it on first use, which would be in every job.
    _CONTEXT.set_forkserver_preload(
        ["adaptd_worker.jobs.adapt", "adaptd_worker.jobs.predict", "pandas", __name__]
    )
    forkserver.ensure_running()


def start_process(
    target: Callable[..., None], *arguments: object, daemon: bool = False
) -> tuple[BaseProcess, Connection]:
    """Runs `target(outbox, *arguments)`, and returns its process and the outbox's other end."""
    inbox, outbox = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=target, args=(outbox, *arguments), daemon=daemon)
    with outbox, _PROCESS_TABLE:
        process.start()
    return process, inbox


def as_failure(error: Exception) -> Failed | None:
    """For the errors that a user or an operator can act on."""
    if isinstance(error, AdaptdError):
        return Failed(error.code, error.detail)
    if is_disk_full(error):
        return Failed("disk_full", "The worker's disk is full. Free some, then post the job again.")
    return None


class Child:
    def __init__(self, order: TrainOrder | PredictOrder, settings: Settings) -> None:
        log_context = structlog.contextvars.get_contextvars()
        arguments = (order, settings, log_context, NICENESS.get())
        self._process, self._inbox = start_process(_main, *arguments)
        self._pid = cast(int, self._process.pid)
        log.info("job process started", pid=self._pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Its group holds its data loaders. By id too, in case it has no group yet.
        for kill in (os.killpg, os.kill):
            with suppress(ProcessLookupError, PermissionError):
                kill(self._pid, signal.SIGKILL)
        wait([self._process.sentinel])
        with _PROCESS_TABLE:
            self._process.join()
            self._process.close()
        self._inbox.close()

    def receive(self, timeout: float) -> Event | Ending | None:
        if not wait([self._inbox, self._process.sentinel], timeout):
            return None
        with suppress(EOFError, OSError):
            if self._inbox.poll():
                return self._inbox.recv()
        with _PROCESS_TABLE:
            self._process.join(5)
            status = self._process.exitcode
        if status == -signal.SIGKILL:
            return Crashed(
                "its process was killed, which usually means too little memory (lower "
                "params.batch_size or trainable_blocks, or choose a smaller backbone)"
            )
        return Crashed(f"its process ended with status {status}")


def _main(
    outbox: Connection,
    order: TrainOrder | PredictOrder,
    settings: Settings,
    log_context: dict[str, Any],
    niceness: int,
) -> None:
    os.setpgid(0, 0)
    os.nice(niceness)
    threading.Thread(target=_die_with_worker, daemon=True).start()
    configure_logging(settings)
    structlog.contextvars.bind_contextvars(**log_context)
    sending = threading.Lock()

    def emit(message: Event | Ending) -> None:
        with sending:
            outbox.send(message)

    try:
        emit(_run_despite_hub_outage(order, emit, settings.storage_outage_seconds))
    except Exception as error:
        if not (failure := as_failure(error)):
            log.exception("the job raised")
            message = f"An unexpected {type(error).__name__}. The worker's log has the details."
            failure = Failed("internal_error", message)
        emit(failure)


def _run_despite_hub_outage(
    order: TrainOrder | PredictOrder, emit: Emit, seconds: float
) -> Done | Crashed:
    """Waits for the hub as the supervisor waits for storage."""
    started, warned = time.monotonic(), False
    while True:
        try:
            return _run(order, emit)
        except HubOutage as outage:
            log.warning("waiting for the hub", cause=outage.detail)
            if (waited := time.monotonic() - started) > seconds:
                return Crashed("the Hugging Face hub was unavailable")
            if not warned:
                message = "The job has had to wait for the Hugging Face hub, which was unavailable."
                emit(Warned(outage.code, message))
                warned = True
        time.sleep(min(waited / 2, _LONGEST_PAUSE_SECONDS))


def _run(order: TrainOrder | PredictOrder, emit: Emit) -> Done:
    from adaptd_worker.jobs.adapt import adapt
    from adaptd_worker.jobs.predict import predict

    if isinstance(order, TrainOrder):
        return Done(adapt(order, emit))
    predict(order, emit)
    return Done(None)


def _die_with_worker() -> None:
    if worker := multiprocessing.parent_process():
        worker.join()
        os.killpg(0, signal.SIGKILL)
