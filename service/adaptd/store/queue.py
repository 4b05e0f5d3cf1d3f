"""The broker. It carries job ids and nothing else, so it may lose or repeat any message."""

import ssl
from collections.abc import Iterable
from typing import Any

import structlog
from celery import Celery
from kombu.transport import sqlalchemy as sql_transport

from adaptd.config.settings import Settings
from adaptd.store.disk import make_private

log = structlog.get_logger(__name__)

RUN_JOB = "adaptd.run_job"
_QUEUE = "adaptd"
# Left alone, kombu accepts any certificate. A URL's own `ssl_` options replace these.
_VERIFIED = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}

# This transport hands its options to SQLAlchemy, so the interval (1 s) cannot be one of them.
sql_transport.Transport.polling_interval = 0.2


class Queue:
    def __init__(self, settings: Settings) -> None:
        if settings.broker_url:
            url = settings.broker_url.get_secret_value()
        else:
            make_private(settings.data_dir)
            url = f"sqla+sqlite:///{settings.data_dir / 'queue.db'}"
        options: dict[str, Any] = {"max_retries": 0}
        if url.startswith("redis"):
            options |= {
                "visibility_timeout": settings.visibility_seconds,
                "socket_timeout": 5,
                "socket_connect_timeout": 2,
                "socket_keepalive": True,
            }
        self.celery = Celery("adaptd", set_as_current=False)
        self.celery.conf.update(
            broker_read_url=url,
            broker_write_url=url,
            broker_transport_options=options,
            broker_use_ssl=_VERIFIED if url.startswith("rediss:") else None,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,  # such as a Redis that a failover made read-only
            accept_content=["json"],
            task_default_queue=_QUEUE,
            task_acks_late=True,
            task_ignore_result=True,
            task_publish_retry=False,
            # No limit: the solo pool takes nothing while it works anyway. With a limit of 1, an
            # acknowledgement that Redis missed would keep its place, and the worker idle, for ever.
            worker_prefetch_multiplier=0,
            worker_enable_remote_control=False,
        )

    def publish(self, job_ids: Iterable[str]) -> None:
        """Never fails: the sweeper makes up for what does not arrive."""
        try:
            for job_id in job_ids:
                self.celery.send_task(RUN_JOB, args=[job_id], ignore_result=True)
        except Exception as error:
            log.warning("the broker took no message", cause=repr(error))

    def waiting(self) -> int | None:
        """Messages that no worker has taken, or None if the broker does not answer."""
        try:
            with self.celery.pool.acquire(block=True) as connection:
                return int(connection.default_channel.queue_declare(_QUEUE).message_count)
        except Exception as error:
            log.warning("the broker does not answer", cause=repr(error))
            return None

    def purge(self) -> None:
        with self.celery.pool.acquire(block=True) as connection:
            connection.default_channel.queue_purge(_QUEUE)
