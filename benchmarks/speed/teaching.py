"""Seconds to choose 25 items and to refine on them, with features as wide as the default ones."""

import tempfile
import time
from pathlib import Path

from benchmarks.results import print_table
from benchmarks.speed.service import Service, new_service
from benchmarks.speed.synthetic import make_items, write_backbones
from benchmarks.tasks import write_upload

WIDTH, SOURCE_ITEMS, TARGET_ITEMS, ROUND = 768, 1000, (10_000, 40_000), 25


def seconds(service: Service, folder: Path, count: int) -> tuple[float, float]:
    """The slower of two rounds, for choosing and for refining."""
    client, target = service.client, make_items("text", count, 1)
    job, _ = service.run_job(
        write_upload(make_items("text", SOURCE_ITEMS, 0), folder / "source", labelled=True),
        write_upload(target, folder / "target", labelled=False),
        backbone="text",
        trainable_blocks=0,
    )
    choosing, refining = [], []
    for _ in range(2):
        started = time.perf_counter()
        asked = client.sample(job.id, ROUND, "teach")
        choosing.append(time.perf_counter() - started)
        client.check_labels(job.id, {item.id: target[item.index].label for item in asked})
        started = time.perf_counter()
        job = client.wait(client.refine(job.id).id)
        refining.append(time.perf_counter() - started)
    return max(choosing), max(refining)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_backbones(folder := Path(scratch), WIDTH)
        with new_service(backbone_dir=folder) as service:
            rows = [(f"{count:,}", *seconds(service, folder, count)) for count in TARGET_ITEMS]
    print_table(("target items", "seconds to choose", "to refine"), rows)


if __name__ == "__main__":
    main()
