"""A real process that a test can start, stop, kill, freeze and start again."""

import json
import os
import random
import signal
import socket
import subprocess
import time
from contextlib import suppress

# Generous, so that a busy machine makes tests slow and never makes them fail.
PATIENCE_SECONDS = 240


def wait_until(condition, what, seconds=PATIENCE_SECONDS):
    """Returns the first true value of `condition()`."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, f"gave up waiting for {what}"
        time.sleep(min(0.05 + waited / 20, 0.5))  # asking takes CPU from what is awaited
    return value


# Below those that the system hands out, which anything may take while a server starts or restarts.
_PORTS = range(20_000, 32_768)
_claims = []


def free_port():
    """Holding the UDP port of that number keeps it from other test runs until this one ends."""
    for port in random.SystemRandom().sample(_PORTS, 1000):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise AssertionError("found no free port")


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


class Process:
    stop_signal = signal.SIGTERM

    def __init__(self, command, log, environment=None, **popen_options):
        self.command, self.log = [str(word) for word in command], log
        self.environment = {name: str(value) for name, value in (environment or {}).items()}
        self._popen_options, self._process, self._log_start = popen_options, None, 0

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def is_ready(self):
        return True

    def start(self, wait=True):
        assert not self.is_running
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ADAPTD_", "AWS_"))}
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                self.command,
                env=inherited | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._popen_options,
            )
        return self.wait_ready() if wait else self

    def wait_ready(self):
        try:
            wait_until(lambda: not self.is_running or self.is_ready(), f"{self.command} to start")
            assert self.is_running, f"{self.command} exited:\n{self.output()[-3000:]}"
        except BaseException:
            self.kill()
            raise
        return self

    @property
    def pid(self):
        return self._process.pid

    @property
    def is_running(self):
        return self._process is not None and self._process.poll() is None

    def wait(self):
        return self._process.wait(PATIENCE_SECONDS)

    def stop(self):
        """Asks it to stop, and returns its exit status."""
        self._process.send_signal(self.stop_signal)
        return self.wait()

    def kill(self):
        """kill -9 of this process alone: what it started must notice by itself."""
        self._process.kill()
        self.wait()

    def restart(self):
        self.stop()
        return self.start()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def close(self):
        if self.is_running:
            self.thaw()
            try:
                self.stop()
            finally:
                self.kill()

    def output(self, this_run=False):
        return self.log.read_bytes()[self._log_start if this_run else 0 :].decode(errors="replace")

    def logged(self, event, this_run=False, **fields):
        """Its structured log lines with this event and these fields."""
        lines = self.output(this_run).split("\n")[:-1]
        entries = [json.loads(line) for line in lines if line.startswith("{")]
        return [entry for entry in entries if (fields | {"event": event}).items() <= entry.items()]


def has_exited(pid):
    """For a process that is not our child. One that nobody has reaped yet has exited too."""
    return _state(pid) in ("", "Z")


def is_frozen(pid):
    return _state(pid) == "T"


def _state(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return status.stdout.strip()[:1]
