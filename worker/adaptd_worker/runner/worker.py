"""The Celery worker: takes job ids from the broker, one at a time, and claims them.

While such a job runs long, each side lane runs one more, which it finds in the database.
"""

import math
import os
import shutil
import signal
import sys
import threading
import time
import warnings
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.util import get_temp_dir

import structlog
from celery import signals
from celery.exceptions import SecurityWarning

from adaptd.config.logs import configure_logging
from adaptd.config.settings import Settings
from adaptd.errors import AdaptdError
from adaptd.store import states, workers
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE, new_id
from adaptd.store.queue import RUN_JOB
from adaptd.store.sweeper import repeating, sweeping_disk
from adaptd_worker.runner.child import NICENESS
from adaptd_worker.runner.lanes import SideLane, side_lanes
from adaptd_worker.runner.probe import probe_device
from adaptd_worker.runner.supervisor import Supervisor

log = structlog.get_logger(__name__)

_HEARTBEAT_SECONDS = 10
_LANE_POLL_SECONDS = 0.5
_LANE_NICENESS = 2  # ahead of the long job on the CPU


class Worker:
    def __init__(self, settings: Settings) -> None:
        configure_logging(settings)
        self._store = Store(settings)
        self._id = new_id("worker")
        self._stopping = threading.Event()
        self._busy = threading.Lock()
        self._busy_since = math.inf
        self._lanes = side_lanes(self._store)

    def run(self, *, until_input_closes: bool) -> int:
        """Returns the exit status."""
        store = self._store
        celery = store.queue.celery

        @celery.task(name=RUN_JOB, shared=False)
        def run_job(job_id: str) -> None:
            with self._busy:
                self._busy_since = time.monotonic()
                try:
                    self._run_job(job_id)
                finally:
                    self._busy_since = math.inf

        # A receiver of this signal stops Celery from setting up logging of its own.
        signals.setup_logging.connect(lambda **_: None, weak=False)
        signals.worker_shutting_down.connect(lambda **_: self._stopping.set(), weak=False)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # until Celery installs its own
        # On SIGHUP Celery would wait for the job and then run `sys.argv` as a script.
        hang_up = signal.getsignal(signal.SIGHUP)
        signals.worker_ready.connect(lambda **_: signal.signal(signal.SIGHUP, hang_up), weak=False)
        # Celery warns of root because of pickle, which this worker does not accept.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        if until_input_closes:
            threading.Thread(target=self._exit_when_input_closes, daemon=True).start()
        # A worker without the GPU that it was given leaves the jobs to others. Under
        # `adaptd serve` there are none, and a job that fails says more than one that waits.
        if store.settings.device in ("auto", "cpu") or until_input_closes:
            threading.Thread(target=self._report_device, daemon=True).start()
        elif problem := probe_device(store.settings):
            raise AdaptdError(problem)
        log.info("worker started", worker_id=self._id, pid=os.getpid())
        beat_seconds = min(_HEARTBEAT_SECONDS, store.settings.lease_seconds / 3)
        try:
            with repeating(self._beat, beat_seconds), sweeping_disk(store), ExitStack() as lanes:
                lanes.callback(self._stop_lanes)
                for lane in self._lanes:
                    lanes.enter_context(repeating(partial(self._serve, lane), _LANE_POLL_SECONDS))
                worker = celery.Worker(
                    pool="solo",
                    concurrency=1,
                    quiet=True,
                    without_gossip=True,
                    without_mingle=True,
                    without_heartbeat=True,
                )
                worker.start()
                return worker.exitcode or 0
        finally:
            self._check_out()

    def _report_device(self) -> None:
        if (problem := probe_device(self._store.settings)) and not self._stopping.is_set():
            log.error("jobs will fail", cause=problem)

    def _run_job(self, job_id: str) -> None:
        """Whatever goes wrong here, the sweeper brings the job back."""
        with structlog.contextvars.bound_contextvars(job_id=job_id):
            # On a polling transport, a stopping worker takes one more message.
            if self._stopping.is_set():
                return
            try:
                if attempt := states.claim(self._store, job_id):
                    Supervisor(self._store, attempt, self._stopping).run()
                else:
                    log.info("message dropped: the job is not queued")
            except UNAVAILABLE as error:
                log.warning("the database is unavailable", cause=str(error).partition("\n")[0])

    def _serve(self, lane: SideLane) -> None:
        NICENESS.set(_LANE_NICENESS)
        while self._is_held_up() and (job_id := lane.next_job()):
            with lane.busy:
                self._run_job(job_id)

    def _is_held_up(self) -> bool:
        is_long = time.monotonic() - self._busy_since > self._store.settings.long_job_seconds
        return is_long and not self._stopping.is_set()

    def _stop_lanes(self) -> None:
        """Returns once they have handed their jobs back."""
        self._stopping.set()
        for lane in self._lanes:
            with lane.busy:
                pass

    def _beat(self) -> None:
        if heartbeat_file := self._store.settings.heartbeat_file:
            heartbeat_file.touch()
        workers.check_in(self._store, self._id)

    def _check_out(self) -> None:
        with suppress(*UNAVAILABLE):
            workers.check_out(self._store, self._id)

    def _exit_when_input_closes(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self._stop_lanes()
        # Celery would take two more polling rounds to notice.
        with self._busy:
            self._check_out()
            shutil.rmtree(get_temp_dir(), ignore_errors=True)  # it holds the fork server's socket
            os._exit(0)
