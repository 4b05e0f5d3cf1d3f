"""Labels, reports and lineage, on results put in place by hand as the first version wrote them."""

import io
import json
import tracemalloc
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

from adaptd.api import submission
from adaptd.catalog.request import JobRequest
from adaptd.datasets.ingest import Columns, Upload
from adaptd.errors import Conflict
from adaptd.schemas.measured import NO_CLASS, measure
from adaptd.store import (
    datasets,
    garbage,
    jobs,
    label_check,
    models,
    results,
    states,
    tables,
    teaching,
)
from adaptd.store.label_check import LabelChecker
from adaptd.store.labels import DatasetLabels
from tests.harness import samples

CLASSES = ["food", "sport"]
HALF = {"value": 0.5, "low": 0.4, "high": 0.6}
NO_POINTS = {"source": [], "target": []}
FIRST_REPORT = {
    "format_version": 1,
    "verdict": "adapted",
    "reason": 'A class is called confusion_matrix":[[1]].',
    "estimated_accuracy": HALF,
    "candidates": [],
    "class_mix": dict.fromkeys(CLASSES, 0.5),
    "source_class_mix": {},
    "shift": {"level": "none", "separability": 0, "class_mix_change": 0},
    "source_accuracy": {},
    "duplicates": {},
    "unfamiliar": {"count": 0, "items": []},
    "least_sure": [],
    "confidence_histogram": [],
    "projection": {"before": NO_POINTS, "after": NO_POINTS},
}


def upload(store, file=samples.TARGET_TEXT):
    return datasets.create(store, [Upload(file[0], io.BytesIO(file[1]))], Columns()).id


def finish(store, job, folder, measured="null", report=None, **more_columns):
    """Ends a job on twelve items as a worker would, with a model that has no bundle."""
    attempt, model_id = states.claim(store, job.id), f"model_of_{job.id}"
    columns = {"id": list("abcdefghijkl"), "label": ["food"] * 12, "control_label": ["food"] * 12}
    columns["confidence"] = [1 - number / 100 for number in range(12)]
    parquet.write_table(pa.table(columns | more_columns), folder / "predictions.parquet")
    start = json.dumps(FIRST_REPORT | (report or {}), separators=(",", ":"))[:-1]
    (folder / "report.json").write_text(f'{start},"measured":{measured}}}')
    with garbage.staged(store, attempt.results_prefix, folder):
        states.succeed(store, attempt, job.request, None)
    model = {"modality": "text", "labels": CLASSES, "backbone": "tiny", "job_id": job.id}
    with store.database.write() as connection:
        insert = tables.models.insert().values(id=model_id, created_at=datetime.now(UTC))
        connection.execute(insert.values(model))
        connection.execute(tables.jobs.update().filter_by(id=job.id).values(model_id=model_id))
    return jobs.get(store, job.id)


def queue(store, source, target):
    request = JobRequest(source=source, target=target).model_dump()
    return jobs.submit(store, request, [source, target], None)


def give(store, dataset_id, labels):
    DatasetLabels(store, dataset_id).merge(labels, CLASSES, [])


def test_labels_last_as_long_as_their_dataset_or_a_job_on_it(store, dataset_id, files):
    target = upload(store)
    first, second = (finish(store, queue(store, dataset_id, target), files) for _ in range(2))
    checker = LabelChecker(store, first)
    checker.merge(dict.fromkeys(checker.sample(3, "measure"), "food"), [])
    jobs.delete(store, first.id)
    datasets.delete(store, target)
    models.delete(store, second.model_id)
    assert LabelChecker(store, second).result().measured.count == 3
    jobs.delete(store, second.id)
    assert store.database.count(tables.labels) == 0


def test_labels_go_with_a_dataset_that_no_job_measures(store, dataset_id):
    target = upload(store)
    give(store, target, {0: "food"})
    give(store, dataset_id, {1: "sport"})
    datasets.delete(store, target)
    assert [row["dataset_id"] for row in store.database.rows(tables.labels.select())] == [
        dataset_id
    ]


def test_the_first_versions_predictions_gain_the_new_columns(store, dataset_id, files):
    job = finish(store, queue(store, dataset_id, upload(store)), files)
    row = results.predictions(store, job).to_pylist()[0]
    assert (row["unknown"], row["runner_up"], row["held_out_label"]) == (False, None, "food")
    give(store, job.target_id, {10: "food"})
    assert LabelChecker(store, job).sample(3, "teach") == [11, 9, 8]


def test_a_refined_job_is_scored_held_out_and_against_its_parent(store, dataset_id, files):
    parent = finish(store, queue(store, dataset_id, upload(store)), files)
    give(store, parent.target_id, dict.fromkeys(range(12), "sport"))
    claim = {"accuracy": HALF, "parent_accuracy": HALF, "measured_on": 0, "switch": False}
    claim |= {"parent": parent.model_id, "changed_share": 1, "reason": "Estimated."}
    child = finish(
        store,
        submission.submit_refinement(store, parent.id, None, None),
        files,
        report={"format_version": 2, "taught": 12, "comparison": claim},
        label=["sport"] * 12,
        unknown=[False] * 12,
        held_out_label=[None, None, "food"] + ["sport"] * 9,
        held_out_confidence=[None, None] + [0.8] * 10,
        held_out_unknown=[None, None] + [False] * 10,
        teach_rank=[None] * 10 + [1, 0],
    )
    measured = LabelChecker(store, child).result().measured
    assert (measured.count, measured.accuracy) == (10, 0.9)
    report = label_check.report(store, child)
    assert report.estimated_accuracy.value == pytest.approx(1)  # its predictions keep the labels
    assert (report.comparison.measured_on, report.comparison.switch) == (10, True)
    points = label_check.curve(store, child).points
    assert [(point.taught, round(point.accuracy.value)) for point in points] == [(0, 0), (12, 1)]

    give(store, parent.target_id, dict.fromkeys([0, 10, 11]))
    assert LabelChecker(store, child).sample(5, "teach") == [11, 10, 0]


def test_a_job_from_a_model_holds_what_remains_of_its_ancestors(store, dataset_id, files):
    january, february, march = (upload(store) for _ in range(3))
    job = finish(store, queue(store, dataset_id, january), files)
    give(store, january, {0: "food", 1: NO_CLASS})
    second = submission.submit_request(store, JobRequest(model=job.model_id, target=february), None)
    assert jobs.held_datasets(store, second.id) == {dataset_id, january, february}
    with pytest.raises(Conflict):
        models.delete(store, job.model_id)
    second = finish(store, second, files)

    datasets.delete(store, dataset_id)
    third = submission.submit_request(store, JobRequest(model=second.model_id, target=march), None)
    assert jobs.held_datasets(store, third.id) == {january, march}
    earlier = teaching.earlier_labels(store, JobRequest(**third.request), {january})
    assert earlier == {january: {0: "food", 1: NO_CLASS}}


def test_labels_teach_only_on_request(store, dataset_id, files):
    rows = zip(samples.TARGET_TEXTS, ["FOOD", "food", "sport", "sport"] + [""] * 8, strict=True)
    target = upload(store, samples.table(rows))
    job = finish(store, queue(store, dataset_id, target), files)
    given = dict.fromkeys(LabelChecker(store, job).sample(2, "measure"), NO_CLASS)
    give(store, target, given)

    def taught(**fields):
        with datasets.folder(store, target) as folder:
            return teaching.taught(store, JobRequest(**job.request | fields), folder)

    assert taught() == taught(model=job.model_id) == {}
    assert taught(model=job.model_id, refines=job.id) == given
    own = {0: "food", 1: "food", 2: "sport", 3: "sport"}
    assert taught(learn_from_target_labels=True) == own | given


def test_pooled_sources_warn_of_classes_with_nearly_one_name(store):
    sources = [
        upload(
            store, samples.table([(text, [name, "food"][at % 2]) for at, text in enumerate("abcd")])
        )
        for name in ("smart home", "smart_home")
    ]
    job = submission.submit_request(store, JobRequest(source=sources, target=upload(store)), None)
    (warning,) = [it for it in job.warnings if it.code == "similar_classes"]
    assert "'smart_home' and 'smart home'" in warning.message


def test_five_thousand_classes_make_a_small_report():
    labels = [str(number) for number in range(5000)]
    measured = measure(labels, labels[1:2] + labels[1:], labels)
    assert measured.confusion_matrix is None and len(measured.model_dump_json()) < 1_000_000
    assert dict(measured.confusions[0]) == {"truth": "0", "predicted": "1", "count": 1}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
@pytest.mark.parametrize("size", [3, 5000])
def test_the_first_versions_matrices_are_read_in_little_memory(store, dataset_id, files, size):
    labels = [f"{number:04}" for number in range(size)]

    def matrix(column_of):
        rows = (
            "0," * column_of(row) + "12" + ",0" * (size - 1 - column_of(row)) for row in range(size)
        )
        return f"[[{'],['.join(rows)}]]"

    measured = (
        f'{{"labels":{json.dumps(labels)},"confusion_matrix":{matrix(lambda row: row or 1)},'
        f'"source_only_confusion_matrix":{matrix(lambda row: 0)}}}'
    )
    job = finish(store, queue(store, dataset_id, upload(store)), files, measured)
    results._read_report.cache_clear()
    checker = LabelChecker(store, job)
    checker.merge(dict.fromkeys(checker.sample(3, "measure"), "food"), [])
    assert checker.result().measured.count == 3
    assert results._read_report.cache_info().misses == 0

    tracemalloc.start()
    report = label_check.report(store, job)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 1024**2
    assert FIRST_REPORT["reason"] in report.reason
    found = report.measured
    assert (found.count, found.accuracy) == (12 * size, (size - 1) / size)
    assert (found.source_only_accuracy, found.per_class["0001"].precision) == (1 / size, 0.5)
    assert found.confusion_matrix == ([[0, 12, 0], [0, 12, 0], [0, 0, 12]] if size == 3 else None)
