"""A full-depth SAFN step on ResNet-50, 32 + 32 images, against a plain fp32 eager loop.

adaptd's step includes reading and augmenting its images; the plain loop is given ready tensors.
"""

import argparse
import tempfile
from pathlib import Path

from adaptd.models.devices import choose_device
from benchmarks.results import print_table
from benchmarks.speed.plain_step import BATCH, median_gap, plain_step_seconds
from benchmarks.speed.service import new_service
from benchmarks.tasks import read_domain, write_upload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a zip of class folders")
    parser.add_argument("--steps", type=int, default=4, choices=range(2, 51), metavar="2..50")
    arguments = parser.parse_args()
    items = read_domain(arguments.images)
    params = {"epochs": 1, "steps_per_epoch": arguments.steps, "batch_size": BATCH}
    plain = plain_step_seconds(arguments.steps, choose_device("auto"))
    rows = [("plain fp32", plain, 1.0)]
    for precision in ("bf16", "fp32"):
        with tempfile.TemporaryDirectory() as folder, new_service(precision=precision) as service:
            file = write_upload(items[:: len(items) // BATCH], Path(folder, "items"), labelled=True)
            job, _ = service.run_job(file, file, method="safn", recipe="paper", params=params)
            seconds = median_gap([at for at, _ in service.events(job, "losses")])
        rows.append((f"adaptd {precision}", seconds, plain / seconds))
    print_table(("loop", "seconds a step", "× plain"), rows)


if __name__ == "__main__":
    main()
