"""`auto`: adapt on frozen features, and keep the control unless the evidence says otherwise."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F

from adaptd.report import Candidate, Verdict
from adaptd_worker.assessment.control import Control, fit_control
from adaptd_worker.assessment.features import Features
from adaptd_worker.assessment.linear import LinearModel


@dataclass(frozen=True)
class Choice:
    model: LinearModel
    candidates: list[Candidate]
    verdict: Verdict
    reason: str


def choose(
    features: Features, control: Control, seed: int, progress: Callable[[float], None]
) -> Choice:
    models = {"source_only": control.model}
    model = control.model
    for done in range(3):
        labels = torch.cat([features.labels, model.logits(features.target).argmax(1)])
        rows = torch.cat([features.source, features.target])
        model = fit_control(Features(rows, labels, features.target, features.classes)).model
        progress((done + 1) / 3)
    models["self_training"] = model
    confidence = {
        name: float(F.softmax(each.logits(features.target), 1).amax(1).mean())
        for name, each in models.items()
    }
    best = max(confidence, key=confidence.__getitem__)
    return Choice(
        models[best],
        [
            Candidate(method=name, scores={"confidence": value}, chosen=name == best)
            for name, value in confidence.items()
        ],
        "source_only" if best == "source_only" else "adapted",
        f"The {best} model is the most confident on the target.",
    )
