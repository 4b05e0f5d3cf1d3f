"""Ingest the files named on the command line under a cap on memory and processor time.

A process of its own, on Linux. It prints each file's outcome as a line of JSON.
"""

import json
import re
import resource
import sys
import tempfile
from pathlib import Path

import openpyxl  # noqa: F401  Loaded before the cap, which is on what an upload adds.

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd.errors import AdaptdError

EXTRA_BYTES = 100 * 1024**2
PROCESSOR_SECONDS = 30


def main(paths):
    used = int(re.search(r"VmData:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (used + EXTRA_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
    for path in paths:
        with path.open("rb") as file, tempfile.TemporaryDirectory(dir=path.parent) as folder:
            try:
                summary = ingest(
                    [Upload(path.name, file)], Path(folder), Columns(), DatasetLimits()
                )
                outcome = f"stored {summary.usable}"
            except (AdaptdError, MemoryError) as error:
                outcome = f"{type(error).__name__}: {error}"
        print(json.dumps([path.name, outcome]), flush=True)


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
