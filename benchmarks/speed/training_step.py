"""A full-depth SAFN step on ResNet-50, 32 + 32 images, against a plain fp32 eager loop.

adaptd's step includes reading and augmenting its images; the plain loop is given ready tensors.
"""

import argparse
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import torch
import torch.nn.functional as F
import torchvision
from torch import nn

from benchmarks.results import print_table
from benchmarks.speed.service import new_service
from benchmarks.tasks import read_domain, write_upload

BATCH = 32


def median_gap(times: list[float]) -> float:
    """Between the ends of steps, which leaves out the first step and its warming up."""
    return statistics.median(later - earlier for earlier, later in pairwise(times))


def plain_step_seconds(steps: int) -> float:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    backbone = torchvision.models.resnet50()
    backbone.fc = nn.Sequential(
        nn.Linear(2048, 1000), nn.BatchNorm1d(1000), nn.ReLU(), nn.Dropout()
    )
    model = nn.ModuleList([backbone, classifier := nn.Linear(1000, 31)]).to(device)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9, weight_decay=5e-4)
    source, target = torch.randn(2, BATCH, 3, 224, 224, device=device)
    labels, ends = torch.randint(31, (BATCH,), device=device), []
    for _ in range(steps):
        features = [backbone(source), backbone(target)]
        loss = F.cross_entropy(classifier(features[0]), labels)
        for norms in (domain.norm(dim=1) for domain in features):
            loss = loss + 0.05 * (norms - norms.detach() - 1).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()
        ends.append(time.perf_counter())
    return median_gap(ends)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a zip of class folders")
    parser.add_argument("--steps", type=int, default=4, choices=range(2, 51), metavar="2..50")
    arguments = parser.parse_args()
    items = read_domain(arguments.images)
    params = {"epochs": 1, "steps_per_epoch": arguments.steps, "batch_size": BATCH}
    rows = [("plain fp32", plain := plain_step_seconds(arguments.steps), 1.0)]
    for precision in ("bf16", "fp32"):
        with tempfile.TemporaryDirectory() as folder, new_service(precision=precision) as service:
            file = write_upload(items[:: len(items) // BATCH], Path(folder, "items"), labelled=True)
            job, _ = service.run_job(file, file, method="safn", recipe="paper", params=params)
            seconds = median_gap([at for at, _ in service.events(job, "losses")])
        rows.append((f"adaptd {precision}", seconds, plain / seconds))
    print_table(("loop", "seconds a step", "× plain"), rows)


if __name__ == "__main__":
    main()
