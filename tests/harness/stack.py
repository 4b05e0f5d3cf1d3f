"""adaptd's own processes, started as a user or the compose file starts them."""

import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import yaml

from tests.harness.api import Api
from tests.harness.processes import Process, free_port, wait_until

ADAPTD = Path(sys.executable).with_name("adaptd")
COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"


class Worker(Process):
    def is_ready(self):
        return self.logged("worker started", this_run=True)

    @property
    def worker_pid(self):
        """Under `adaptd serve` this is not `pid`."""
        return wait_until(lambda: self.logged("worker started", this_run=True), "a worker")[-1][
            "pid"
        ]

    def job_pids(self, job_id):
        """The training process of each attempt that it has made at the job."""
        return [entry["pid"] for entry in self.logged("job process started", job_id=job_id)]


class Server(Process):
    def __init__(self, command, log, environment):
        port = free_port()
        super().__init__([*command, "--port", port], log, environment)
        self.url = f"http://127.0.0.1:{port}"
        self.api = Api(self.url, self.environment.get("ADAPTD_API_KEY"))

    def is_ready(self):
        with suppress(httpx2.TransportError):
            return self.api.get("/healthz").is_success
        return False

    def close(self):
        self.api.close()
        super().close()


class Serve(Server, Worker):
    """`adaptd serve`: an API and its worker."""


class Stack(ExitStack):
    """Processes that share one database, broker and storage, and are stopped when it closes.

    Keyword arguments are `Settings` fields. With a `database_url`, the API and the workers get the
    compose file's commands and environment, and the settings replace only its addresses and paths.
    """

    def __init__(self, folder, **settings):
        super().__init__()
        self.folder, self.servers, self.workers = folder, [], []
        self.launcher, self.environment = [], {}  # for each process that is yet to start
        self.settings = {"data_dir": folder / "data", "cache_dir": folder / "cache"} | settings
        if "database_url" in settings:
            self.settings.setdefault("storage_url", (folder / "data" / "objects").as_uri())

    @property
    def api(self):
        return self.servers[0].api

    @property
    def url(self):
        return self.servers[0].url

    def serve(self, **settings):
        process = self._start(Serve, "serve", settings)
        self.servers.append(process)
        self.workers.append(process)
        return process

    def add_api(self, **settings):
        self.servers.append(self._start(Server, "api", settings))
        return self.servers[-1]

    def add_worker(self, **settings):
        self.workers.append(self._start(Worker, "worker", settings))
        return self.workers[-1]

    def command(self, *arguments):
        """Runs `adaptd` to its end, with the service's settings."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("ADAPTD_")}
        own = {f"ADAPTD_{name.upper()}": str(value) for name, value in self.settings.items()}
        command = [ADAPTD, *arguments]
        return subprocess.run(command, env=inherited | own, capture_output=True, text=True)

    def stored_files(self):
        """The keys in folder storage."""
        root = self.settings["data_dir"] / "objects"
        # Unlike rglob, walk skips a folder that the service deletes while it is being listed.
        return {
            str(Path(folder, name).relative_to(root))
            for folder, _, names in os.walk(root)
            for name in names
        }

    def _start(self, kind, role, settings):
        name = f"{role}-{len(self.servers) + len(self.workers)}"
        arguments, environment = [role], {}
        if "database_url" in self.settings and role != "serve":
            arguments, environment = _from_compose(role)
        if "ADAPTD_HEARTBEAT_FILE" in environment:
            environment["ADAPTD_HEARTBEAT_FILE"] = self.folder / f"{name}.heartbeat"
        environment |= {f"ADAPTD_{k.upper()}": v for k, v in (self.settings | settings).items()}
        command = [*self.launcher, ADAPTD, *arguments]
        process = kind(command, self.folder / f"{name}.log", environment | self.environment)
        return self.enter_context(process)


def _from_compose(role):
    service = yaml.safe_load(COMPOSE_FILE.read_text())["services"][role]
    program, *arguments = service["command"]
    assert program == ADAPTD.name
    environment = {name: value for name, value in service["environment"].items() if value}
    return ["127.0.0.1" if word == "0.0.0.0" else word for word in arguments], environment
