import shutil

import pyarrow.parquet as pq
import pytest
import torch

from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput, TrainingFailed
from adaptd.models.backbone import Backbone
from adaptd_worker.jobs.orders import PredictOrder
from adaptd_worker.jobs.predict import predict
from adaptd_worker.progress.events import Progress, Warned
from tests.harness.jobs import MINILM, run_job, small_datasets, store_rows, topic_rows, topical

SHORT = {"epochs": 2, "steps_per_epoch": 3, "batch_size": 4}
ROWS = topic_rows("The newspaper has an article about {}")


@pytest.fixture
def texts(tmp_path):
    return small_datasets(tmp_path, "text")


def warnings_of(job):
    return {event.code: event.message for event in job.events if isinstance(event, Warned)}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"trainable_blocks": 1},
        {"method": "self_training", "trainable_blocks": 1, "params": SHORT},
    ],
)
def test_neither_target_labels_nor_order_change_a_prediction(tmp_path, fields):
    source, right = store_rows(tmp_path / "source", topical(0, (20, 20))), topical(1, (25, 25))
    wrong = [(text, "food" if len(text) % 2 else "sport") for text, _ in reversed(right)]
    answers = []
    for name, rows in (("right", right), ("wrong", wrong)):
        target = store_rows(tmp_path / name / "data", rows)
        job = run_job(tmp_path / name, source, target, backbone=MINILM, **fields)
        assert job.report.verdict == "adapted"
        found = zip(job.predictions["label"], job.predictions["confidence"], strict=True)
        answers.append(dict(zip((text for text, _ in rows), found, strict=True)))
    assert answers[0] == answers[1]


def test_an_empty_target_row_keeps_its_place_and_a_repeat_gets_the_same_label(tmp_path, texts):
    rows = [("tomato soup", "food"), ("", "food"), ("tennis", "Sport"), ("tomato soup", "food")]
    job = run_job(tmp_path, texts[0], store_rows(tmp_path / "gaps", rows), backbone=MINILM)
    assert job.predictions["label"] == ["food", None, "sport", "food"]
    assert (job.report.measured.count, job.report.measured.accuracy) == (3, 1)
    assert warnings_of(job)["target_items_unreadable"].endswith("(1).")


def test_target_labels_that_are_not_classes_give_no_measured_accuracy(tmp_path, texts):
    target = store_rows(tmp_path / "dated", [(text, f"day {len(text) % 2}") for text, _ in ROWS])
    assert run_job(tmp_path, texts[0], target, backbone=MINILM).report.measured is None


def test_sources_are_pooled_under_one_spelling(tmp_path, texts):
    extra = store_rows(tmp_path / "extra", [("a violin", "music"), (ROWS[0][0], "FOOD")])
    job = run_job(tmp_path, [texts[0], extra], texts[1], backbone=MINILM, params={"max_tokens": 12})
    counts = {label: entry.count for label, entry in job.report.source_accuracy.items()}
    assert counts == {"food": 7, "music": 1, "sport": 6}
    assert {"shared_items", "texts_truncated"} <= warnings_of(job).keys()


@pytest.mark.parametrize("method", ["auto", "self_training"])
@pytest.mark.parametrize(
    "rows", [[("soup", "a"), ("tennis", "b")], [("same", "a"), ("same", "b")] * 3], ids=str
)
def test_the_smallest_sources_train(tmp_path, rows, method):
    data = store_rows(tmp_path / "data", rows)
    params = {} if method == "auto" else SHORT
    job = run_job(tmp_path, data, data, backbone=MINILM, method=method, params=params)
    assert all(0.49 <= confidence <= 1 for confidence in job.predictions["confidence"])


def test_a_second_job_needs_no_backbone_and_a_deleted_cache_is_refilled(
    tmp_path, texts, monkeypatch
):
    first = run_job(tmp_path, *texts, backbone=MINILM).predictions
    with monkeypatch.context() as patch:
        patch.delattr(Backbone, "load_parts")
        assert run_job(tmp_path, *texts, backbone=MINILM).predictions == first
    shutil.rmtree(tmp_path / "cache")
    assert run_job(tmp_path, *texts, backbone=MINILM).predictions == first


def test_activations_past_the_cache_budget_are_computed_again(tmp_path, texts):
    fields = {"backbone": MINILM, "method": "source_only", "trainable_blocks": 99, "params": SHORT}
    job = run_job(tmp_path, *texts, options=RuntimeSettings(feature_cache_bytes=1), **fields)
    assert job.report.measured.accuracy == 1
    assert job.request.trainable_blocks == 6
    fractions = [event.fraction for event in job.events if isinstance(event, Progress)]
    assert fractions == sorted(fractions)

    order = PredictOrder(
        job.bundle, texts[1], tmp_path / "bulk", tmp_path / "other", RuntimeSettings()
    )
    predict(order, lambda event: None)
    bulk = pq.read_table(order.out / "predictions.parquet").to_pydict()
    assert bulk["confidence"] == pytest.approx(job.predictions["confidence"], abs=0.02)


def test_running_out_of_memory_says_what_to_lower(tmp_path, texts):
    with pytest.raises(TrainingFailed, match="batch_size") as failure:
        run_job(tmp_path, *texts, backbone=MINILM, on_event=lambda event: torch.empty(2**50))
    assert failure.value.code == "out_of_memory"


def test_a_default_backbone_obeys_the_operators_list(tmp_path, texts):
    with pytest.raises(InvalidInput, match="does not allow"):
        run_job(tmp_path, *texts, options=RuntimeSettings(allowed_backbones=["timm/*"]))
