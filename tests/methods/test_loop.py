import pytest
import torch

from adaptd.errors import TrainingFailed
from adaptd_worker.methods.registry import STAGES
from adaptd_worker.progress.events import Checkpointed, LossPoint
from adaptd_worker.training import augmentation, loop
from adaptd_worker.training.optimizers import rate_factor
from tests.methods import synthetic
from tests.methods.synthetic import TRAINED, brief, make, same_weights, train, weights_of

SHIFT = synthetic.shifted_clusters()


class Stopped(Exception):
    pass


def stop_at_checkpoint(event):
    if isinstance(event, Checkpointed):
        raise Stopped


@pytest.mark.parametrize(
    ("method", "params"),
    [(method, {}) for method in TRAINED]
    + [
        ("cst", {"optimizer": "sgd", "neck": "bottleneck", "sam_radius": 0.5}),
        ("cdtrans", {"optimizer": "nesterov", "neck": "batch_norm", "pair_every": 2}),
    ],
)
def test_a_job_stopped_after_every_epoch_ends_where_an_unbroken_one_does(
    method, params, tmp_path, monkeypatch
):
    params = brief(method, epochs=3, **params)
    unbroken = train(method, make(method, SHIFT, params, blocks=1))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    checkpoint, events = tmp_path / "checkpoint", []
    for _ in range(params["epochs"] + params.get("source_epochs", 0)):
        with pytest.raises(Stopped):
            train(method, make(method, SHIFT, params, blocks=1), checkpoint, stop_at_checkpoint)
    resumed = train(method, make(method, SHIFT, params, blocks=1), checkpoint, events.append)
    assert not events
    assert same_weights(weights_of(resumed.network), weights_of(unbroken.network))


@pytest.mark.parametrize("method", TRAINED)
def test_divergence_names_the_setting_to_lower(method):
    task = make(method, SHIFT, brief(method, steps_per_epoch=10, learning_rate=1e6))
    with pytest.raises(TrainingFailed, match=r"diverged.*params\.learning_rate"):
        train(method, task)


def test_losses_are_named_and_progress_is_reported_at_every_step(tmp_path):
    events, progress = [], []
    stages = STAGES["shot"](make("shot", SHIFT, brief("shot")))
    loop.run_stages(stages, tmp_path / "checkpoint", events.append, lambda *at: progress.append(at))
    assert progress == [("source", 0.25), ("source", 0.5), ("shot", 0.75), ("shot", 1)]
    last = [event for event in events if isinstance(event, LossPoint)][-1]
    assert set(last.values) == {"entropy", "diversity", "pseudo_labels"}


@pytest.mark.parametrize("count", [1, 3, 10])
def test_batches_are_full_and_visit_every_row_equally(count):
    [stage] = STAGES["source_only"](make("source_only", SHIFT, {"batch_size": 4}))
    rows = torch.stack([stage.rows(count, step) for step in range(count)])
    assert rows.flatten().bincount().tolist() == [4] * count


@pytest.mark.parametrize(
    ("method", "target_items", "steps"),
    [
        ("source_only", 40, [20]),
        ("cst", 40, [4]),
        ("hafn", 40, [20, 4]),
        ("moka_ada", 40, [20, 4]),
        ("moka_ada", 400, [20, 20]),
    ],
)
def test_an_epoch_of_no_given_length_is_a_pass_over_the_stages_own_data(
    method, target_items, steps
):
    shift = synthetic.Shift(SHIFT.source, SHIFT.target.repeat(2, 1)[:target_items], SHIFT.labels)
    stages = STAGES[method](make(method, shift, {"steps_per_epoch": None, "batch_size": 10}))
    assert [stage.steps_per_epoch for stage in stages] == steps


def test_schedules():
    assert rate_factor("inverse", 1000, 5000) == pytest.approx(2**-0.75)
    cosine = [rate_factor("cosine", step, 100) for step in range(100)]
    assert cosine[0] == pytest.approx(0.1) and cosine[50] == pytest.approx(0.5)
    assert cosine.index(max(cosine)) == 9 and cosine[-1] < 0.001


@pytest.mark.parametrize("view", ["random_crop", "resized_crop", "centre_crop", "distorted"])
def test_each_image_gets_its_own_view(view):
    copies = torch.randint(256, (1, 3, 20, 20), dtype=torch.uint8).repeat(16, 1, 1, 1)
    views = getattr(augmentation, view)(copies, 16)
    assert views.shape == (16, 3, 16, 16) and views.dtype == torch.uint8
    distinct = len(views.unique(dim=0))
    assert distinct == 2 if view == "centre_crop" else distinct > 8
