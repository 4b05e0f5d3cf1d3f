"""Seeded domain shifts, and methods trained on them without a backbone to load."""

import copy
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import torch
from timm.models.vision_transformer import VisionTransformer

from adaptd.catalog.backbones import Family
from adaptd.catalog.methods import METHODS
from adaptd.catalog.options import TrainingOptions
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import ImagePreprocessing
from adaptd.models.parts import Segment, take_apart
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.features.domains import Domains
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.control import fit_control
from adaptd_worker.methods.registry import STAGES
from adaptd_worker.training.loop import run_stages
from adaptd_worker.training.setup import make_task, new_head

CPU = Hardware(torch.device("cpu"), torch.float32)
PIXELS = ImagePreprocessing(
    size=16, resize=16, squash=True, interpolation="bilinear", mean=(0.5,) * 3, std=(0.5,) * 3
)
TRAINED = [name for name, method in METHODS.items() if issubclass(method.options, TrainingOptions)]
CLASSES, WIDTH, ITEMS = 4, 32, 200


@dataclass(frozen=True)
class Shift:
    source: torch.Tensor
    target: torch.Tensor
    labels: torch.Tensor  # of both


def shifted_clusters(seed=0):
    """The target's classes lie closer together, and all have moved toward one source class."""
    random, labels = torch.Generator().manual_seed(seed), torch.arange(ITEMS) % CLASSES
    centres = 4 * torch.eye(WIDTH)[:CLASSES]
    source, target = torch.randn(2, ITEMS, WIDTH, generator=random)
    moved = 0.5 * centres[labels] + 0.4 * centres[0]
    return Shift(centres[labels] + 0.5 * source, moved + 0.3 * target, labels)


def scattered_clusters(seed=0):
    """Each class has moved its own way, so standardising the target does not undo the shift."""
    random, labels = torch.Generator().manual_seed(seed), torch.arange(ITEMS) % 10
    centres, moves = torch.randn(2, 10, WIDTH, generator=random)
    source, target = torch.randn(2, ITEMS, WIDTH, generator=random)
    return Shift(
        centres[labels] + source, (0.5 * centres + 0.7 * moves)[labels] + 0.6 * target, labels
    )


class InMemory:
    """Stands where `Encoded` does, for items that are already at the cut."""

    def __init__(self, items, depth, hardware):
        self.items, self.depth = items, depth
        self.encoder = SimpleNamespace(hardware=hardware, preprocessing=PIXELS)

    def get(self, rows):
        return list(self.items[rows])


def tiny_vit(**arguments):
    torch.manual_seed(0)
    model = VisionTransformer(16, 8, num_classes=0, embed_dim=WIDTH, num_heads=4, **arguments)
    return take_apart(model, Family.TIMM_VIT, PIXELS)


def make(method, shift, params, *, blocks=0, hardware=CPU):
    """With `blocks`, each item becomes a few noisy tokens under a small random transformer."""
    blocks = max(blocks, METHODS[method].min_blocks)
    tail, inputs = Segment(), (shift.source, shift.target)
    pooled = inputs
    if blocks:
        tail = tiny_vit(depth=blocks)[1:]
        inputs = [rows[:, None] + 0.1 * torch.randn(len(rows), 3, WIDTH) for rows in inputs]
        pooled = [tail(tokens).detach() for tokens in inputs]
    features = Features(
        pooled[0], shift.labels, pooled[1], list(map(str, shift.labels.unique().tolist()))
    )
    source, target = (InMemory(rows, blocks, hardware) for rows in inputs)
    options = METHODS[method].options(**params)
    head = new_head(options, fit_control(features, AutoConfig().control).model, 0)
    return make_task(tail, head, Domains(source, target, features), options, 0)


def train(method, task, checkpoint=Path("absent"), emit=lambda event: None):
    run_stages(STAGES[method](task), checkpoint, emit, lambda stage, fraction: None)
    return task


def accuracy(task, shift):
    predicted = task.target.evaluate(task.network).logits.argmax(1).cpu()
    return (predicted == shift.labels).float().mean().item()


def weights_of(module):
    return copy.deepcopy(module.state_dict())


def same_weights(first, second):
    return first.keys() == second.keys() and all(first[key].equal(second[key]) for key in first)


def brief(method, **params):
    """Options for a run of a few steps in every stage."""
    stages = {"source_epochs": 1} if "source_epochs" in METHODS[method].options.model_fields else {}
    return stages | {"epochs": 1, "steps_per_epoch": 2, "batch_size": 4} | params
