"""Tries the worker's device when it starts, in a process such as a job would get."""

from contextlib import suppress
from multiprocessing.connection import Connection

from adaptd.config.logs import configure_logging
from adaptd.config.settings import Settings
from adaptd.errors import AdaptdError
from adaptd_worker.runner.child import start_process


def probe_device(settings: Settings) -> str | None:
    """Logs the hardware that jobs will run on, or returns why they cannot."""
    try:
        _, inbox = start_process(_probe, settings, daemon=True)
        with inbox:
            return inbox.recv()
    except (EOFError, OSError):
        return "No job can start, since PyTorch failed to load or crashed. The log has the details."


def _probe(outbox: Connection, settings: Settings) -> None:
    from adaptd.models.hardware import Hardware, log_hardware

    configure_logging(settings)
    problem = None
    try:
        log_hardware(Hardware.set_up(settings), settings)
    except AdaptdError as error:
        problem = error.detail
    with suppress(BrokenPipeError):  # the worker has stopped meanwhile
        outbox.send(problem)
