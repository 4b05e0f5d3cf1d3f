import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import samples
from tests.harness.api import ok, refused
from tests.harness.processes import has_exited, wait_until
from tests.harness.samples import ENDLESS_JOB, TEXT_JOB
from tests.harness.stack import Stack


def test_a_job_ends_with_a_model_predictions_and_a_report(api, text_job):
    assert text_job["progress"]["fraction"] == 1
    assert text_job["request"]["trainable_blocks"] == 0
    assert text_job["created_at"] <= text_job["started_at"] <= text_job["finished_at"]
    model = api.read(f"/models/{text_job['model_id']}")
    assert (model["job_id"], model["name"]) == (text_job["id"], "topics")
    assert (model["method"], model["labels"]) == ("self_training", ["food", "sport"])

    rows = api.predictions(text_job["id"])
    assert [row["id"] for row in rows] == [str(number) for number in range(1, 13)]
    assert [row["label"] for row in rows] == [label for _, label in samples.TARGET_ROWS]
    path = f"/jobs/{text_job['id']}"
    as_json = ok(api.get(f"{path}/predictions", headers={"accept": "application/json"}))
    assert as_json == api.read(f"{path}/predictions", format="json")
    for row, item in zip(rows, as_json["items"], strict=True):
        assert item.pop("source_only_label") == row["label"]
        assert json.dumps(item.pop("unknown")) == row.pop("unknown")
        assert item == row | {"confidence": pytest.approx(float(row["confidence"]), abs=1e-6)}
    assert api.read(f"{path}/report")["measured"] is None


def test_an_unreadable_image_keeps_its_row(api, image_job):
    rows = {row["id"]: row for row in api.predictions(image_job["id"])}
    assert rows.pop("down/broken.png") == {
        "id": "down/broken.png",
        "label": "",
        "confidence": "",
        "unknown": "",
    }
    assert all(path.startswith(row["label"] + "/") for path, row in rows.items())
    assert api.read(f"/jobs/{image_job['id']}/report")["measured"]["accuracy"] == 1


def test_events_are_listed_and_streamed_alike(api, texts):
    job = api.submit(*texts, **TEXT_JOB | {"method": "safn"})
    path, stream = f"/jobs/{job}/events", {"accept": "text/event-stream"}
    lines = api.get(path, headers=stream).text.splitlines()  # returns when the job has ended
    events = api.events(job)
    assert [json.loads(line[5:]) for line in lines if line.startswith("data:")] == events
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    statuses = [event["status"] for event in events if event["type"] == "status"]
    assert statuses == ["queued", "running", "succeeded"]
    assert {"stage", "losses"} <= {event["type"] for event in events}
    assert api.read(path, after=1, limit=2) == {"items": events[1:3], "next": "3"}
    resumed = api.get(path, headers=stream | {"last-event-id": str(len(events) - 1)})
    assert resumed.text.count("data:") == 1


@pytest.mark.parametrize(
    "method", ["auto", pytest.param("self_training", marks=pytest.mark.exhaustive)]
)
def test_target_labels_never_change_the_predictions(embedded, method):
    api, labels = embedded.api, [label for _, label in samples.TARGET_ROWS]
    shuffled = samples.table(zip(samples.TARGET_TEXTS, labels[3:] + labels[:3], strict=True))
    source, predictions, accuracies = api.upload(samples.SOURCE_TEXT), [], []
    features = embedded.settings["cache_dir"] / "features"
    for target in (samples.table(samples.TARGET_ROWS), shuffled, samples.TARGET_TEXT):
        shutil.rmtree(features, ignore_errors=True)
        job = api.adapt(source, api.upload(target), **TEXT_JOB | {"method": method})
        assert features.is_dir()
        predictions.append(api.read(f"/jobs/{job['id']}/predictions", format="json"))
        measured = api.read(f"/jobs/{job['id']}/report")["measured"]
        accuracies.append(measured and measured["accuracy"])
    assert predictions[0] == predictions[1] == predictions[2]
    assert accuracies == [1, 0.5, None]


def test_one_form_uploads_and_adapts_once_however_often_it_is_sent(api):
    names = {"food": "=1+1", "sport": "-1"}
    source = samples.table(
        [(text, names[label]) for text, label in samples.SOURCE_ROWS], ["q", "a"]
    )
    target = samples.table([("@cake", "A slice of cake"), ("-7", "A tennis match")], ["key", "q"])
    form = {
        "files": {"source": source, "target": target},
        "data": TEXT_JOB | {"text_column": "q", "label_column": "a", "seed": "3", "params": "{}"},
        "headers": {"idempotency-key": "one form"},
    }
    datasets = len(api.read("/datasets")["items"])
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: ok(api.post("/jobs", **form), 202), range(3)))
    (job,) = {answer["id"] for answer in answers}
    assert api.wait(job)["request"]["seed"] == 3
    assert ok(api.post("/jobs", **form), 202)["id"] == job
    assert len(api.read("/datasets")["items"]) == datasets + 2

    assert [row["label"] for row in api.predictions(job)] == ["'=1+1", "-1"]
    as_json = api.read(f"/jobs/{job}/predictions", format="json")["items"]
    assert [row["label"] for row in as_json] == ["=1+1", "-1"]

    form["files"]["target"] = samples.TARGET_TEXT
    refused(api.post("/jobs", **form), 409, "idempotency_key_reused")


def test_a_refused_form_leaves_no_dataset(api):
    before = api.read("/datasets")
    files = {"source": samples.SOURCE_TEXT, "target": samples.zipped(samples.TARGET_IMAGES)}
    refused(api.post("/jobs", files=files), 422, "modality_mismatch")
    assert api.read("/datasets") == before


def test_what_cannot_run_is_refused_when_posted(api, texts, images):
    source, target = texts
    one_class = api.upload(samples.table(samples.SOURCE_ROWS[:6]))
    pictures = {"source": images[0], "target": images[1]}
    before = api.read("/jobs")
    for change, status, code, named in [
        ({"source": one_class}, 422, "too_few_classes", "food"),
        ({"source": target}, 422, "unlabeled_source", "no labels"),
        ({"source": [source, images[0]]}, 422, "modality_mismatch", "image"),
        ({"target": "nothing"}, 404, "not_found", "nothing"),
        ({"method": "magic"}, 422, "invalid_input", "self_training"),
        ({"metod": "auto"}, 422, "invalid_input", "metod"),
        ({"params": {"speed": 1}}, 422, "invalid_input", "params.speed"),
        ({"backbone": "../../etc"}, 422, "invalid_input", "backbone"),
        (pictures, 422, "invalid_input", samples.MINILM),
    ]:
        response = api.post("/jobs", json={"source": source, "target": target} | TEXT_JOB | change)
        assert named in refused(response, status, code)
    assert api.read("/jobs") == before


@pytest.mark.parametrize("stack", ["embedded"], indirect=True)
def test_sources_of_one_class_each_are_pooled(api, texts):
    halves = samples.SOURCE_ROWS[:6], samples.SOURCE_ROWS[6:]
    job = api.adapt([api.upload(samples.table(rows)) for rows in halves], texts[1], **TEXT_JOB)
    assert api.read(f"/models/{job['model_id']}")["labels"] == ["food", "sport"]


def test_cancelling_ends_the_process_and_frees_the_inputs(stack, api, texts):
    target = api.upload(samples.TARGET_TEXT)
    running, queued = (api.submit(texts[0], target, **ENDLESS_JOB) for _ in range(2))
    try:
        (pid,) = wait_until(lambda: stack.workers[0].job_pids(running), "the job's process")
        wait_until(lambda: api.read(f"/jobs/{running}")["progress"]["fraction"], "progress")
        assert [job["id"] for job in api.read("/jobs", status="queued")["items"]] == [queued]
        refused(api.delete(f"/datasets/{target}"), 409, "in_use")
        refused(api.delete(f"/jobs/{running}"), 409, "in_use")
        refused(api.get(f"/jobs/{running}/predictions"), 409, "no_results")
    finally:
        cancelled = [ok(api.post(f"/jobs/{job}/cancel")) for job in (queued, running)]
    assert [(job["status"], job["attempt"]) for job in cancelled] == [
        ("cancelled", 0),
        ("cancelled", 1),
    ]
    wait_until(lambda: has_exited(pid), "the job's process to end")
    assert api.read(f"/jobs/{running}") == cancelled[1]
    ok(api.delete(f"/datasets/{target}"), 204)


def test_cancelling_a_finished_job_changes_nothing(api, text_job):
    assert ok(api.post(f"/jobs/{text_job['id']}/cancel")) == text_job


@pytest.mark.parametrize("stack", ["embedded"], indirect=True)
def test_a_diverging_job_fails_at_once_and_the_worker_lives(api, texts):
    request = TEXT_JOB | {"method": "safn", "params": {"learning_rate": 1e6, "optimizer": "sgd"}}
    job = api.wait(api.submit(*texts, **request))
    assert (job["status"], job["error"]["code"], job["attempt"]) == ("failed", "diverged", 1)
    assert "NaN" not in api.get(f"/jobs/{job['id']}/events").text
    api.adapt(*texts, **TEXT_JOB)


def test_a_job_past_the_time_limit_fails(tmp_path):
    with Stack(tmp_path, max_job_seconds=0.01) as stack:
        api = stack.serve().api
        texts = api.upload(samples.SOURCE_TEXT), api.upload(samples.TARGET_TEXT)
        error = api.wait(api.submit(*texts, **ENDLESS_JOB))["error"]
    assert error["code"] == "time_limit"
    assert "ADAPTD_MAX_JOB_SECONDS" in error["message"]


def test_deleting_a_job_keeps_its_model_and_deleting_that_frees_the_rest(stack, api, texts):
    job = api.adapt(*texts, **TEXT_JOB)
    model, request = job["model_id"], {"model": job["model_id"], "texts": ["soup"]}
    ok(api.delete(f"/jobs/{job['id']}"), 204)
    refused(api.get(f"/jobs/{job['id']}/events"), 404, "not_found")
    ok(api.post("/predict", json=request))
    ok(api.delete(f"/models/{model}"), 204)
    refused(api.post("/predict", json=request), 404, "not_found")
    assert not [key for key in stack.stored_files() if job["id"] in key or model in key]
