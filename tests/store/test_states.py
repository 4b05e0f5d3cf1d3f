import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from adaptd.errors import Busy, Conflict, NotFound
from adaptd.schemas.common import Notice
from adaptd.schemas.jobs import JobProgress
from adaptd.store import datasets, events, garbage, jobs, states, sweeper
from adaptd.store.database import UNAVAILABLE
from adaptd_worker.progress.events import LossPoint, Progress, Warned
from adaptd_worker.runner.lease import Lease

PROGRESS = JobProgress(stage="train", fraction=0.5, eta_seconds=None)


def succeed(store, attempt, files):
    with garbage.staged(store, attempt.results_prefix, files):
        states.succeed(store, attempt, {}, None)


def statuses(store, job_id):
    return [event.status for event in events.after(store, job_id, 0, 100) if event.status]


def claim_with_an_expired_lease(store, job_id):
    seconds, store.settings.lease_seconds = store.settings.lease_seconds, -1
    attempt = states.claim(store, job_id)
    store.settings.lease_seconds = seconds
    return attempt


def test_of_many_claims_one_wins(store, submit):
    job_id = submit()
    with ThreadPoolExecutor(8) as pool:
        attempts = list(pool.map(lambda _: states.claim(store, job_id), range(8)))
    assert [attempt for attempt in attempts if attempt] == [states.Attempt(job_id, 1)]


def test_a_worker_that_lost_its_lease_can_write_nothing(store, submit, files):
    job_id = submit()
    old = claim_with_an_expired_lease(store, job_id)
    (expired,) = states.expired_leases(store)
    states.revoke(store, *expired)
    new = states.claim(store, job_id)
    assert states.expired_leases(store) == []
    for write in (
        lambda: states.renew(store, old, PROGRESS, []),
        lambda: states.fail(store, old, Notice(code="a", message="b")),
        lambda: succeed(store, old, files),
    ):
        with pytest.raises(states.Superseded):
            write()
    states.hand_back(store, old)
    states.crash(store, old, "late")
    succeed(store, new, files)
    assert statuses(store, job_id) == ["queued", "running", "queued", "running", "succeeded"]
    garbage.collect(store)
    assert store.objects.keys("jobs") == [f"{new.results_prefix}/file"]


def test_a_lease_is_revoked_only_after_it_stays_expired(store, submit):
    late, lost = (claim_with_an_expired_lease(store, submit()) for _ in range(2))
    watch, seen = sweeper.LeaseWatch(store), dict(states.expired_leases(store))
    watch.check()
    assert len(states.expired_leases(store)) == 2
    states.renew(store, late, PROGRESS, [])
    states.revoke(store, late, seen[late])
    store.settings.lease_seconds = 0
    watch.check()
    assert [jobs.get(store, a.job_id).status for a in (late, lost)] == ["running", "queued"]


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    "mishap", ["SET TRANSACTION READ ONLY", "SET LOCAL idle_in_transaction_session_timeout = 1"]
)
def test_a_demoted_database_or_a_stalled_session_is_an_outage(store, submit, mishap):
    with pytest.raises(UNAVAILABLE), store.database.write() as connection:
        connection.exec_driver_sql(mishap)
        for _ in range(1000):
            time.sleep(0.02)
            garbage.discard(connection, "anything")
    assert states.claim(store, submit())


def test_the_third_crash_fails_a_job_and_a_hand_back_is_none(store, submit):
    job_id = submit()
    for _ in range(states.MAX_CRASHES):
        states.hand_back(store, states.claim(store, job_id))
        assert jobs.get(store, job_id).status == "queued"
        states.crash(store, states.claim(store, job_id), "of a test")
    job = jobs.get(store, job_id)
    assert (job.status, job.error.code, job.attempt) == ("failed", "crashed", 6)


def test_cancel_racing_with_completion_gives_one_ending(store, submit, files):
    def finish(attempt):
        with suppress(states.Superseded):
            succeed(store, attempt, files)

    attempts = [states.claim(store, submit()) for _ in range(10)]
    with ThreadPoolExecutor(6) as pool:
        racing = [
            pool.submit(*call)
            for attempt in attempts
            for call in [(finish, attempt), (states.cancel, store, attempt.job_id)]
        ]
    assert not any(future.exception() for future in racing)
    garbage.collect(store)
    for attempt in attempts:
        (ending,) = statuses(store, attempt.job_id)[2:]
        assert bool(store.objects.keys(attempt.results_prefix)) == (ending == "succeeded")


def test_a_dataset_and_a_live_job_on_it_exist_together_or_not_at_all(store, submit, dataset_id):
    job_id = submit()
    with pytest.raises(Conflict):
        datasets.delete(store, dataset_id)
    states.cancel(store, job_id)
    datasets.delete(store, dataset_id)
    with pytest.raises(NotFound):
        submit()


def test_lost_messages_are_published_again_and_a_backlog_is_not(store, submit):
    for _ in range(3):
        submit()
    sweeper.republish(store)
    assert store.queue.waiting() == 3
    store.queue.purge()
    assert store.queue.waiting() == 0
    sweeper.republish(store)
    sweeper.republish(store)
    assert store.queue.waiting() == 3


def test_a_lease_records_progress_with_clean_numbers_and_warnings_once(store, submit):
    job_id = submit()
    lease = Lease(store, states.claim(store, job_id))
    for event in [
        Progress("train", 0.1),
        LossPoint("train", 1, {"good": 1.0, "bad": float("nan")}),
        Warned("odd", "a\0b"),
        Warned("odd", "a\0b"),
        Progress("train", 0.5),
    ]:
        lease.note(event)
        lease.tick()
    job = jobs.get(store, job_id)
    assert (job.progress.stage, job.progress.fraction) == ("train", 0.5)
    assert 0 <= job.progress.eta_seconds <= lease.seconds * 1.25 + 0.05
    assert job.warnings == [Notice(code="odd", message="ab")]
    assert [e.values for e in events.after(store, job_id, 0, 100) if e.values] == [{"good": 1.0}]

    states.cancel(store, job_id)
    lease.note(Progress("train", 0.6))
    lease.tick()
    assert lease.lost


def test_only_files_whose_write_was_abandoned_are_swept(store, dataset_id, files):
    store.objects.put_folder("datasets/unknown_to_this_database", files)
    with garbage.staged(store, "datasets/being_written", files):
        store.settings.abandoned_seconds = -1
        with garbage.staged(store, "datasets/abandoned", files):
            garbage.collect(store)
            with pytest.raises(Busy), store.database.write() as connection:
                garbage.keep(connection, "datasets/abandoned")
    left = {key.split("/")[1] for key in store.objects.keys("datasets")}
    assert left == {dataset_id, "being_written", "unknown_to_this_database"}
