"""A full-depth SAFN step on ResNet-50 as a plain fp32 eager loop, on ready tensors."""

import statistics
import time
from itertools import pairwise

import torch
import torch.nn.functional as F
import torchvision
from torch import nn

BATCH = 32


def median_gap(times: list[float]) -> float:
    """Between the ends of steps, which leaves out the first step and its warming up."""
    return statistics.median(later - earlier for earlier, later in pairwise(times))


def plain_step_seconds(steps: int, device: torch.device) -> float:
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
