"""Time and memory of a job with ten times the items, and the API's memory in a 2 GB upload."""

import argparse
import io
import os
import tempfile
import zipfile
from pathlib import Path

from PIL import Image

from benchmarks.results import print_table
from benchmarks.speed.service import PeakMemory, new_service
from benchmarks.speed.synthetic import WIDTH, make_items, write_backbones
from benchmarks.tasks import write_upload

MB = 1e6
SMALL = {"image": 4_000, "text": 20_000}


def job_cost(folder: Path, modality: str, count: int, method: str) -> tuple[float, float]:
    """Seconds from upload to predictions, and the training process's peak in MB."""
    files = [
        write_upload(make_items(modality, count // 2, shift), folder / name, labelled=not shift)
        for shift, name in enumerate(("source", "target"))
    ]
    with (
        new_service(backbone_dir=folder) as service,
        PeakMemory(service.process, children=True) as peak,
    ):
        _, seconds = service.run_job(*files, backbone=modality, method=method)
    return seconds, peak.bytes / MB


def upload_memory(folder: Path) -> float:
    with zipfile.ZipFile(folder / "large.zip", "w") as archive:
        for number in range(667):
            noise = Image.frombytes("RGB", (1000, 1000), os.urandom(3_000_000))
            noise.save(encoded := io.BytesIO(), "BMP")
            archive.writestr(f"c{number % 2}/{number}.bmp", encoded.getvalue())
    with new_service("api") as service:
        before = service.process.memory_info().rss
        with PeakMemory(service.process, children=False) as peak:
            service.client.upload(folder / "large.zip")
    return (peak.bytes - before) / MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    method, rows = parser.parse_args().method, []
    with tempfile.TemporaryDirectory() as scratch:
        write_backbones(folder := Path(scratch))
        for modality, count in SMALL.items():
            small, large = (job_cost(folder, modality, n, method) for n in (count, 10 * count))
            features = 9 * count * WIDTH * 4 / MB
            growth = (large[0] / small[0], small[1], large[1] - small[1], features)
            rows.append((f"{count:,} → {10 * count:,} {modality}s", large[0], *growth))
        header = ("items", "seconds", "× time", "small job's MB", "added MB", "of which features")
        print_table(header, rows)
        print(f"\nA 2 GB upload adds {upload_memory(folder):.0f} MB to the API's memory.")


if __name__ == "__main__":
    main()
