import pytest
import torch

from adaptd.catalog.backbones import Family
from adaptd.models.batch import Batch
from adaptd.models.classifier import Classifier
from adaptd.models.preprocessing import read_preprocessing
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.auto.tuning import default_blocks
from adaptd_worker.jobs.data import JobData
from adaptd_worker.progress.events import LossPoint, Progress
from adaptd_worker.training.domain import sample_tokens
from tests.harness.jobs import MINILM, contents, run_job, small_datasets, store_rows, topical


def trained(job):
    return any(isinstance(event, LossPoint) for event in job.events)


@pytest.mark.parametrize("seed", range(5))
def test_sampled_tokens_are_distinct_real_tokens_of_their_own_text(seed):
    torch.manual_seed(seed)
    lengths = torch.randint(1, 20, (6,)).tolist()
    texts = [torch.arange(1.0, n + 1)[:, None] + 100 * row for row, n in enumerate(lengths)]
    values, mask = sample_tokens(Batch.of(texts, torch.device("cpu")), 8)
    for text, row, real in zip(texts, values, mask, strict=True):
        count = min(8, len(text))
        assert real[:count].all() and not real[count:].any()
        assert row[0] == text[0]
        assert len(row[real].unique()) == count and torch.isin(row[real], text).all()


@pytest.mark.parametrize(
    ("counts", "family", "blocks"),
    [
        ((500, 500), Family.BERT, 3),
        ((500, 499), Family.BERT, 0),
        ((1000, 49), Family.BERT, 0),
        ((5000, 5000), Family.BERT, 0),
        ((500, 500), Family.OTHER_TEXT, 0),
        ((500, 500), Family.SIGLIP, 0),
    ],
)
def test_by_default_blocks_are_trained_only_on_enough_text(tmp_path, counts, family, blocks):
    source = store_rows(tmp_path / "source", topical(0, counts))
    target = store_rows(tmp_path / "target", topical(1, (20, 20)))
    data = JobData.read([source], target)
    assert default_blocks(data.source, data.target.items, family, AutoConfig()) == blocks


def test_a_tuned_model_is_served_as_reported_and_trained_once_for_a_source(tmp_path):
    source = store_rows(tmp_path / "source", topical(0, (30, 30)))
    first, second = (store_rows(tmp_path / f"target{n}", topical(n, (25, 25))) for n in (1, 2))
    fields = {"backbone": MINILM, "trainable_blocks": 1, "cache": tmp_path / "cache"}
    jobs = [
        run_job(tmp_path / f"job{number}", source, target, **fields)
        for number, target in enumerate((first, second, first))
    ]
    assert [trained(job) for job in jobs] == [True, False, False]
    assert jobs[2].predictions == jobs[0].predictions
    for job, target in zip(jobs, (first, second), strict=False):
        assert job.request.trainable_blocks == 1
        assert [each.method for each in job.report.candidates if each.chosen] == ["tuned_blocks"]
        assert job.report.measured.accuracy == 1
        fractions = [event.fraction for event in job.events if isinstance(event, Progress)]
        assert fractions == sorted(fractions)
        served = Classifier.load(job.bundle).predict(contents(target))
        expected = pytest.approx(job.predictions["confidence"], abs=0.005)
        assert [prediction.confidence for prediction in served] == expected
    with pytest.raises(TypeError, match="list"):
        Classifier.load(jobs[0].bundle).predict("soup")

    swapped = [
        (text, "food" if kind == "sport" else "sport") for text, kind in topical(0, (30, 30))
    ]
    relabelled = store_rows(tmp_path / "relabelled", swapped)
    assert trained(run_job(tmp_path / "swapped", relabelled, first, **fields))


def test_weak_evidence_trains_nothing_and_keeps_the_control(tmp_path):
    job = run_job(tmp_path, *small_datasets(tmp_path, "text"), backbone=MINILM, trainable_blocks=1)
    assert (job.report.verdict, job.request.trainable_blocks) == ("source_only", 0)
    assert not trained(job) and "No blocks were trained" in job.report.reason
    assert len(Classifier.load(job.bundle).tail) == 0


@pytest.mark.parametrize(("pooling", "is_sampled"), [("mean", True), ("last", False)])
def test_a_text_that_is_pooled_by_its_last_token_is_read_whole(
    tmp_path, monkeypatch, pooling, is_sampled
):
    monkeypatch.setattr(
        "adaptd_worker.jobs.plan.read_preprocessing",
        lambda *given: read_preprocessing(*given).model_copy(update={"pooling": pooling}),
    )
    source, target = small_datasets(tmp_path, "text")
    fields = {"method": "source_only", "backbone": MINILM, "trainable_blocks": 1}
    params = {"epochs": 1, "steps_per_epoch": 2}
    few, every = (
        run_job(tmp_path / str(n), source, target, params=params | {"tokens_per_text": n}, **fields)
        for n in (4, None)
    )
    assert (few.predictions != every.predictions) == is_sampled
