"""What counting traffic costs `/predict`: one service with and without it, in alternating rounds.

Requests have one short text each, which makes the share of anything but the model largest.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from adaptd.schemas.measured import Z_SCORE
from benchmarks.results import print_table
from benchmarks.speed.service import new_service
from benchmarks.speed.serving import load
from benchmarks.tasks import Item
from examples import tickets

CLIENTS = 16
# Longer than the time between two flushes of the counts, so that each round pays for its own.
ROUND_SECONDS = 2.5


def export_model(folder: Path, backbone: str) -> Path:
    tickets.main(folder)
    with new_service(settle=False) as service:
        job, _ = service.run_job(folder / "emails.csv", folder / "january.csv", backbone=backbone)
        service.client.export(job.model_id, folder / "model.zip")
    return folder / "model.zip"


def measure(bundle: Path, items: list[Item], seconds: float) -> Iterator[tuple[float, float]]:
    """Requests a second with and without monitoring, for each pair of rounds."""
    with ExitStack() as stack:
        services = {
            is_on: stack.enter_context(new_service("api", settle=False, monitor_traffic=is_on))
            for is_on in (True, False)
        }
        models = {is_on: it.client.import_model(bundle).id for is_on, it in services.items()}

        def rate(is_on: bool, count: int) -> float:
            return load(services[is_on].url, models[is_on], items[:count], CLIENTS)[0]

        warm = [rate(is_on, 128) for _ in range(2) for is_on in services]
        count, order = round(warm[-1] * ROUND_SECONDS), [True, False]
        sent, deadline = 2 * 128, time.monotonic() + seconds
        while time.monotonic() < deadline:
            rates = {is_on: rate(is_on, count) for is_on in order}
            yield rates[True], rates[False]
            sent += len(items[:count])
            order.reverse()
        counted = {is_on: it.client.traffic(models[is_on]).count for is_on, it in services.items()}
        if counted != {True: sent, False: 0}:
            raise RuntimeError(f"Sent {sent} to each service, and they counted {counted}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backbone", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--seconds", type=float, default=80, help="of measuring, in all")
    parser.add_argument("--starts", type=int, default=2, help="pairs of fresh processes")
    arguments = parser.parse_args()
    items = [Item(*it) for it in tickets.make_tickets(20_000, tickets.OLD_TOPICS, tickets.CHAT, "")]
    with tempfile.TemporaryDirectory() as scratch:
        bundle = export_model(Path(scratch), arguments.backbone)
        # Two processes of the same program can differ in speed for as long as they live.
        share = arguments.seconds / arguments.starts
        pairs = [pair for _ in range(arguments.starts) for pair in measure(bundle, items, share)]
    on, off = np.array(pairs).T
    logs = np.log(on / off)
    error = Z_SCORE * logs.std(ddof=1) / np.sqrt(len(logs))
    ratio, low, high = np.exp(logs.mean() + np.array([0, -error, error]))
    print_table(
        ("pairs of rounds", "requests/s with", "without", "ratio", "90% interval"),
        [
            (
                len(pairs),
                f"{on.mean():.0f}",
                f"{off.mean():.0f}",
                f"{ratio:.3f}",
                f"{low:.3f} to {high:.3f}",
            )
        ],
    )


if __name__ == "__main__":
    main()
