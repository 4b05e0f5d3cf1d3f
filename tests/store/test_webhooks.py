import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr

from adaptd.api.webhooks import Sender, sending_webhooks
from adaptd.cli.servers import load_settings
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Notice
from adaptd.schemas.jobs import JobHardware
from adaptd.schemas.report import Drift
from adaptd.store import aliases, garbage, jobs, outbox, states, tables
from tests.harness.processes import free_port
from tests.harness.receiver import SECRET, Receiver


@pytest.fixture
def receiver(store):
    with Receiver() as receiver:
        store.settings.webhook_url = SecretStr(receiver.url)
        store.settings.webhook_secret = SecretStr(SECRET)
        yield receiver


def waiting(store):
    return store.database.rows(
        tables.outbox.select().add_columns(store.database.clock.label("now"))
    )


def skip_the_wait(store):
    with store.database.write() as connection:
        connection.execute(tables.outbox.update().values(due=0))


def test_each_end_of_a_job_is_told_once_by_one_of_many_senders(store, submit, receiver, files):
    succeeded, failed, cancelled, crashed = (submit() for _ in range(4))
    attempt, hardware = states.claim(store, succeeded), JobHardware(device="cpu", precision="fp32")
    with garbage.staged(store, attempt.results_prefix, files):
        states.succeed(store, attempt, {}, None, hardware)
    states.fail(store, states.claim(store, failed), Notice(code="diverged", message="Lösung"))
    for job_id in (cancelled, cancelled, succeeded):
        states.cancel(store, job_id)
    for _ in range(states.MAX_CRASHES):
        states.crash(store, states.claim(store, crashed), "it was killed")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Sender.send_due, [Sender(store, receiver.url, SECRET) for _ in range(4)]))

    told = {message["data"]["job_id"]: message for message in receiver.messages()}
    assert len(receiver.calls) == 4 and not waiting(store)
    assert [told[job_id]["type"] for job_id in (succeeded, failed, cancelled, crashed)] == [
        f"job.{status}" for status in ("succeeded", "failed", "cancelled", "failed")
    ]
    assert told[failed]["data"]["error"] == {"code": "diverged", "message": "Lösung"}
    assert jobs.get(store, succeeded).hardware == hardware


@pytest.mark.parametrize(("level", "alerts"), [("small", 0), ("moderate", 1)])
def test_a_bulk_prediction_tells_of_drift(store, submit, add_model, receiver, files, level, alerts):
    aliases.put(store, "live", add_model("a"))
    drift = Drift(level=level, cause="content", class_mix_change=0, content_change=0.1)
    attempt = states.claim(store, submit())
    with garbage.staged(store, attempt.results_prefix, files):
        states.succeed(store, attempt, {"model": "a"}, None, None, drift)
    Sender(store, receiver.url, SECRET).send_due()
    data = {"model_id": "a", "aliases": ["live"], "job_id": attempt.job_id, "drift": dict(drift)}
    assert [message["data"] for message in receiver.messages("drift.detected")] == [data] * alerts


def test_a_failed_call_is_repeated_later_and_under_the_same_id(store, submit, receiver):
    states.cancel(store, submit())
    store.settings.webhook_retry_seconds = 1000
    receiver.statuses = [500, 307]
    nobody = f"http://127.0.0.1:{free_port()}"
    for failures, url in enumerate([nobody, receiver.url, receiver.url]):
        Sender(store, url, SECRET).send_due()
        (message,) = waiting(store)
        assert 0.75 < (message["due"] - message["now"]) / (1000 * 4**failures) <= 1.2
        skip_the_wait(store)
    Sender(store, receiver.url, SECRET).send_due()
    calls = [(path, headers["webhook-id"]) for path, headers, _ in receiver.calls]
    assert calls == [("/hook", message["id"])] * 3
    assert receiver.messages() == [json.loads(message["body"])] * 3
    assert not waiting(store)


def test_a_message_is_given_up_in_the_end(store, submit, receiver):
    states.cancel(store, submit())
    receiver.statuses = [503] * 20
    for _ in range(12):
        Sender(store, receiver.url, SECRET).send_due()
        skip_the_wait(store)
    assert len(receiver.calls) == outbox.MAX_ATTEMPTS and not waiting(store)


def test_the_message_of_a_sender_that_died_goes_to_another(store, submit, receiver):
    states.cancel(store, submit())
    claimed = outbox.claim(store, 1000)
    assert outbox.claim(store, 1000) is None
    skip_the_wait(store)
    assert outbox.claim(store, 1000).id == claimed.id


def test_a_service_that_stops_sends_what_is_due(store, submit, receiver, monkeypatch):
    monkeypatch.setattr("adaptd.api.webhooks._PARTING_SECONDS", 240)
    store.settings.sweep_seconds = 1000
    with sending_webhooks(store):
        states.cancel(store, submit())
    assert len(receiver.messages("job.cancelled")) == 1


def test_nothing_is_kept_without_a_url(store, submit):
    states.cancel(store, submit())
    assert not waiting(store)


@pytest.mark.parametrize(
    ("url", "secret", "named"),
    [
        ("http://127.0.0.1/hunter2", None, "ADAPTD_WEBHOOK_SECRET"),
        ("http://127.0.0.1/", "whsec_hunter2A", "ADAPTD_WEBHOOK_SECRET"),
        ("http://127.0.0.1/", "hunter2 is not base64 " * 4, "ADAPTD_WEBHOOK_SECRET"),
        ("hunter2", SECRET, "ADAPTD_WEBHOOK_URL"),
    ],
)
def test_a_webhook_that_cannot_work_is_refused_at_the_start(url, secret, named):
    with pytest.raises(InvalidInput, match=named) as raised:
        load_settings({"webhook_url": url, "webhook_secret": secret})
    assert "hunter2" not in raised.value.detail
