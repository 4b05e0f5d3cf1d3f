"""Holds one of the service's processes at a chosen point, so that a fault strikes exactly there.

A stage's name holds the training process as it enters that stage, and `checkpoint` once it has
written one. `storing-models`, `storing-jobs` and `storing-datasets` hold the worker or the API
between storing the first file of that kind and the commit. `exporting` holds one thread of the API
in the middle of an export.
"""

import os
from pathlib import Path

from tests.harness.processes import wait_until


class Gates:
    def __init__(self, folder):
        folder.mkdir(parents=True)
        self._folder = folder
        paths = [str(Path(__file__).with_name("site")), os.environ.get("PYTHONPATH")]
        self.environment = {
            "TEST_GATES": folder,
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        }

    def arm(self, name):
        """The next process to get there waits, and no later one."""
        (self._folder / f"{name}.armed").touch()

    def wait(self, name):
        """The id of the process that is held."""
        wait_until(lambda: not (self._folder / f"{name}.armed").exists(), f"a process at {name}")
        held = max(self._folder.glob(f"{name}.*"), key=lambda file: file.stat().st_mtime_ns)
        return int(held.suffix[1:])

    def open_all(self):
        for file in self._folder.iterdir():
            file.unlink(missing_ok=True)
