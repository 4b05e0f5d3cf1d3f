"""A second start for the blend: the labels of the method `self_training`.

On a hard shift the control gives one class many of another's items, and the blend takes that for a
change of mix and merges the two. Self-training keeps the surest items of every class, so it parts
them. It also keeps classes that are truly absent, which the blend then removes.
"""

import torch

from adaptd.catalog.method_options import SelfTrainingOptions
from adaptd.errors import TrainingFailed
from adaptd.models.hardware import Hardware
from adaptd.models.parts import Segment
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.linear.blend import Blender
from adaptd_worker.methods.self_training import SelfTraining
from adaptd_worker.training.domain import PooledDomain
from adaptd_worker.training.fitted import Fitted
from adaptd_worker.training.loop import run_stages
from adaptd_worker.training.memory import explaining_out_of_memory
from adaptd_worker.training.network import Network
from adaptd_worker.training.setup import new_head
from adaptd_worker.training.stage import Task

_CPU = Hardware(torch.device("cpu"), torch.float32)
# Half of the method's steps at twice its rate, which does as well.
_OPTIONS = SelfTrainingOptions(steps_per_epoch=25, learning_rate=4e-4)


def self_trained(baseline: Baseline) -> Fitted | None:
    """None where it is not needed, is not safe, or does not help. Two classes fit any split."""
    blender, classes = baseline.blender, baseline.features.classes
    is_lost = baseline.second is not None and baseline.second.are_both_lost
    if not baseline.is_hard or is_lost or blender.weakness or len(classes) == 2:
        return None
    try:
        with explaining_out_of_memory():
            fitted = _train(blender)
    except TrainingFailed:
        return None
    return fitted if blender.gains_from(fitted.target_logits[blender.rows]) else None


def _train(blender: Blender) -> Fitted:
    features = blender.features
    network = Network(Segment(), new_head(_OPTIONS, blender.control.model, seed=0), _CPU)
    source = PooledDomain(features.source, _CPU.device)
    target = PooledDomain(features.target[blender.rows], _CPU.device)
    stage = SelfTraining(Task(network, source, features.labels, target, _OPTIONS, seed=0))
    run_stages([stage], None, lambda _: None, lambda *_: None)
    return Fitted(stage.name, network.head.eval(), features)
