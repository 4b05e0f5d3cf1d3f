"""Background repairs. Each is safe to run in any number of processes at once."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import structlog
from sqlalchemy import select

from adaptd.store import garbage, states
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE
from adaptd.store.erasure import erase_deleted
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
        repairs = (
            LeaseWatch(store).check,
            partial(republish, store),
            partial(garbage.collect, store),
        )
        for repair in repairs:
            stack.enter_context(repeating(repair, store.settings.sweep_seconds))
        stack.enter_context(sweeping_disk(store))
        yield


@contextmanager
def sweeping_disk(store: Store) -> Iterator[None]:
    sweep = partial(store.disk.sweep, lambda prefix: bool(store.objects.keys(prefix)))
    seconds = store.settings.sweep_seconds
    with (
        repeating(sweep, seconds * _SWEEPS_PER_DISK_SWEEP),
        repeating(partial(erase_deleted, store), seconds),
    ):
        yield


class LeaseWatch:
    """Revokes a lease only after watching it stay expired for a third of its length.

    After a database outage or a laptop's sleep every lease has run out, through no fault of the
    workers, who need a moment to renew.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._noticed: dict[tuple[states.Attempt, float], float] = {}

    def check(self) -> None:
        earlier, self._noticed = self._noticed, {}  # if the database fails now, start over
        expired, now = states.expired_leases(self._store), time.monotonic()
        noticed = {lease: earlier.get(lease, now) for lease in expired}
        for lease, since in noticed.items():
            if now - since >= self._store.settings.lease_seconds / 3:
                states.revoke(self._store, *lease)
        self._noticed = noticed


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
