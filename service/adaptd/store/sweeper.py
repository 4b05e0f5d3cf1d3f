"""Background repairs. Each is safe to run in any number of processes at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import structlog
from sqlalchemy import select

from adaptd.store import garbage, states
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE
from adaptd.store.objects import StorageError
from adaptd.store.tables import jobs

log = structlog.get_logger(__name__)

_SWEEPS_PER_DISK_SWEEP = 30


@contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Runs `action` in a thread, now and then every `seconds`, whatever it raises."""
    done = threading.Event()

    def repeat() -> None:
        while not done.is_set():
            try:
                action()
            except (*UNAVAILABLE, StorageError) as error:
                log.warning("a server is unavailable", cause=str(error).partition("\n")[0])
            except Exception:
                log.exception("background work failed")
            done.wait(seconds)

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def sweeping(store: Store) -> Iterator[None]:
    """Each repair has a thread, so that slow storage never delays a lost job."""
    with ExitStack() as stack:
        for repair in (states.expire_leases, republish, garbage.collect):
            stack.enter_context(repeating(partial(repair, store), store.settings.sweep_seconds))
        stack.enter_context(sweeping_disk(store))
        yield


@contextmanager
def sweeping_disk(store: Store) -> Iterator[None]:
    sweep = partial(store.disk.sweep, lambda prefix: bool(store.objects.keys(prefix)))
    with repeating(sweep, store.settings.sweep_seconds * _SWEEPS_PER_DISK_SWEEP):
        yield


def republish(store: Store) -> None:
    """Publishes as many of the oldest queued jobs as the broker is short of messages.

    A backlog therefore piles up no duplicates. If the wrong job is repeated, a worker drops the
    duplicate, the broker is short again, and the lost job has moved towards the front.
    """
    is_queued = jobs.c.status == "queued"
    queued = store.database.count(jobs, is_queued)
    if queued and (waiting := store.queue.waiting()) is not None and waiting < queued:
        oldest = select(jobs.c.id).where(is_queued).order_by(jobs.c.seq).limit(queued - waiting)
        store.queue.publish([row["id"] for row in store.database.rows(oldest)])
