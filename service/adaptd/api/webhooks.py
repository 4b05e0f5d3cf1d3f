"""Delivers the outbox to the operator's URL, signed as Standard Webhooks specifies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import httpx2
import structlog
from standardwebhooks import Webhook

from adaptd.store import outbox
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE
from adaptd.store.sweeper import repeating

log = structlog.get_logger(__name__)

_TIMEOUT_SECONDS = 15
# Longer than connecting, sending and waiting can take together.
_CLAIM_SECONDS = 4 * _TIMEOUT_SECONDS
_PARTING_SECONDS = 3


class Sender:
    def __init__(self, store: Store, url: str, secret: str) -> None:
        self._store, self._url, self._signer = store, url, Webhook(secret)
        self._sending = threading.Lock()

    def send_due(self) -> None:
        with self._sending:
            while message := outbox.claim(self._store, _CLAIM_SECONDS):
                failure = self._post(message)
                facts = {"id": message.id, "attempt": message.attempts}
                if failure is None:
                    outbox.remove(self._store, message)
                    log.info("webhook delivered", **facts)
                elif message.attempts < outbox.MAX_ATTEMPTS:
                    outbox.postpone(self._store, message)
                    log.warning("webhook failed", cause=failure, **facts)
                else:
                    outbox.remove(self._store, message)
                    log.error("webhook given up", cause=failure, body=message.body, **facts)

    def _post(self, message: outbox.Message) -> str | None:
        """Why it failed, if it did. A redirect is a failure, and no answer's body is read."""
        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": message.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message.id, now, message.body),
        }
        # A proxy named in the environment cannot reach this machine's loopback.
        direct = {"all://127.0.0.1": None, "all://localhost": None}
        try:
            with (
                httpx2.Client(timeout=_TIMEOUT_SECONDS, mounts=direct) as http,
                http.stream("POST", self._url, content=message.body, headers=headers) as answer,
            ):
                return None if answer.is_success else f"status {answer.status_code}"
        except httpx2.HTTPError as error:
            return f"{type(error).__name__}: {error}"


@contextmanager
def sending_webhooks(store: Store) -> Iterator[None]:
    url, secret = store.settings.webhook_url, store.settings.webhook_secret
    if not (url and secret):
        yield
        return
    sender = Sender(store, url.get_secret_value(), secret.get_secret_value())

    def send_the_last() -> None:
        with suppress(*UNAVAILABLE):
            sender.send_due()

    with repeating(sender.send_due, store.settings.sweep_seconds):
        yield
    # A command's own service stops as soon as its job has ended.
    parting = threading.Thread(target=send_the_last, daemon=True)
    parting.start()
    parting.join(_PARTING_SECONDS)
