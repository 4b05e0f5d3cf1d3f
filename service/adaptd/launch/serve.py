"""Starts the API, a worker, or both."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import structlog

from adaptd.api.loopback import is_loopback
from adaptd.config.logs import configure_logging
from adaptd.config.settings import Settings, http_url
from adaptd.errors import AdaptdError, InvalidInput
from adaptd.store.backends import Store

log = structlog.get_logger(__name__)

# By command and not by import: this package never loads the worker's.
_WORKER = [sys.executable, "-P", "-m", "adaptd_worker"]
_STOP_SECONDS = 30
# A worker that ends with an error so soon, so many times in a row, will never take a job.
_START_SECONDS, _MOST_FALSE_STARTS = 60, 3
_CRASHES = (signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGSEGV)


def run_api(settings: Settings) -> None:
    with _listen(settings) as listener:
        _answer(Store(settings), listener)


def run_worker(settings: Settings) -> NoReturn:
    os.execve(sys.executable, _WORKER, os.environ | settings.as_environment())


def serve(settings: Settings) -> None:
    with _listen(settings) as listener:
        store = Store(settings)
        if settings.broker_url is None:
            store.queue.purge()  # it keeps delivered messages; the sweeper republishes live ones
        with _worker_beside(settings):
            _answer(store, listener)


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    if not (is_loopback(host) or settings.api_key or settings.allow_open_bind):
        raise InvalidInput(
            f"Listening on {host} would open the service to the network. Set ADAPTD_API_KEY, "
            "or use --host 127.0.0.1.",
            code="key_required",
        )
    configure_logging(settings)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise AdaptdError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


def _answer(store: Store, listener: socket.socket) -> None:
    # Imported late, so that the worker is already starting meanwhile.
    import uvicorn

    from adaptd.api.app import create_app

    config = uvicorn.Config(
        create_app(store),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,  # longer than clients and proxies keep an idle connection
        timeout_graceful_shutdown=5,
    )
    log.info("listening", url=http_url(store.settings.host, store.settings.port))
    uvicorn.Server(config).run([listener])


@contextmanager
def _worker_beside(settings: Settings) -> Iterator[None]:
    """Keeps one worker running. It stops when its input closes, so also if this process dies."""
    stopping, hopeless = threading.Event(), threading.Event()
    lifeline, held_end = os.pipe()
    started: list[subprocess.Popen[bytes]] = []

    def keep_running() -> None:
        false_starts = 0
        while not stopping.is_set():
            began = time.monotonic()
            worker = subprocess.Popen(
                [*_WORKER, "--until-input-closes"],
                stdin=lifeline,
                env=os.environ | settings.as_environment(),
                process_group=0,  # Ctrl-C reaches it only through the lifeline
            )
            started[:] = [worker]
            status = worker.wait()
            has_failed = status > 0 or -status in _CRASHES
            is_false_start = has_failed and time.monotonic() - began < _START_SECONDS
            false_starts = false_starts + 1 if is_false_start else 0
            if false_starts == _MOST_FALSE_STARTS:
                hopeless.set()
                os.kill(os.getpid(), signal.SIGTERM)
                return
            if not stopping.wait(1):
                log.warning("the worker exited; starting another", status=status)

    keeper = threading.Thread(target=keep_running, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(held_end)
        with suppress(SystemExit):  # a second signal ends the wait
            keeper.join(_STOP_SECONDS)
        for worker in started:
            worker.kill()
        if hopeless.is_set():
            raise AdaptdError("The worker cannot start. The log has its error.", code="not_started")
