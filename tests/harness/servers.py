"""Postgres, Redis and an S3 server, on loopback. Each keeps its port and data over a restart."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
import sqlalchemy

from tests.harness.processes import Process, free_port, listens


def program(name):
    """Its path. Without it a test is skipped, except in CI."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian]))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


class Postgres(Process):
    stop_signal = signal.SIGINT  # SIGTERM would wait for clients to leave

    def __init__(self, folder):
        initdb, postgres, port = program("initdb"), program("postgres"), free_port()
        self.url = f"postgresql://adaptd@127.0.0.1:{port}/postgres"
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self._data = tempfile.mkdtemp(prefix="adaptd-postgres-")
        options = {"cwd": self._data} | ({"user": "postgres"} if os.geteuid() == 0 else {})
        if "user" in options:
            shutil.chown(self._data, "postgres")
        create = [initdb, "-D", self._data, "-U", "adaptd", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run([*create, "--no-locale"], check=True, capture_output=True, **options)
        command = [postgres, "-D", self._data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        super().__init__(command, folder / "postgres.log", **options)

    def is_ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False

    def close(self):
        super().close()
        shutil.rmtree(self._data)


@contextmanager
def fresh_database(server_url):
    """Yields the URL of an empty database on that server."""
    url = sqlalchemy.make_url(server_url).set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    name = f"adaptd_test_{secrets.token_hex(4)}"
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        with engine.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


class Redis(Process):
    """Keeps nothing, as in the compose file: a restart empties the queue."""

    def __init__(self, folder, *options):
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", self._port, *options]
        super().__init__([*command, "--save", "", "--dir", folder], folder / "redis.log")

    def is_ready(self):
        return listens(self._port)


class S3(Process):
    """SeaweedFS, which makes the bucket on the first write."""

    stop_signal = signal.SIGKILL  # it takes many seconds to stop politely

    def __init__(self, folder):
        (data := folder / "seaweed").mkdir(parents=True)
        key, secret = "adaptd", secrets.token_hex(16)
        parts = ("s3", "master", "volume", "filer", "admin")
        ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        self._port = ports["s3.port"]
        self.settings = {
            "storage_url": "s3://adaptd/objects",
            "s3_endpoint": f"http://127.0.0.1:{self._port}",
            "s3_access_key_id": key,
            "s3_secret_access_key": secret,
        }
        options = ports | {
            "dir": data,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "admin.ui": "false",
            "webdav": "false",
            "s3.port.iceberg": 0,
        }
        command = [program("weed"), "mini", *(f"-{k}={v}" for k, v in options.items())]
        keys = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
        super().__init__(command, folder / "seaweed.log", keys, cwd=data)

    def is_ready(self):
        return listens(self._port)
