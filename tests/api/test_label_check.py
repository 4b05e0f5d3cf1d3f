import csv
import io

import pytest

from tests.harness import samples, tiny
from tests.harness.api import ok, refused
from tests.harness.stack import Stack

SIZE = 80
TRUTH = {str(number): ["sport", "food"][number % 2] for number in range(1, SIZE + 1)}
OTHER = {"food": "sport", "sport": "food"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("labels"), **tiny.SETTINGS) as stack:
        stack.serve()
        yield stack.api


@pytest.fixture(scope="module")
def source(service):
    return service.upload(tiny.texts(0))


@pytest.fixture(scope="module")
def adapted(service, source):
    target = service.upload(tiny.texts(1, SIZE), label_column="none")
    return service.adapt(source, target, name="topics", **tiny.AUTO_JOB)


@pytest.fixture
def job(service, adapted):
    """With no labels yet."""
    put(service, adapted, dict.fromkeys(TRUTH))
    return adapted


def put(api, job, labels, **body):
    return ok(api.put(f"/jobs/{job['id']}/labels", json={"labels": labels, **body}))


def sample(api, job, size, **params):
    return [it["id"] for it in api.read(f"/jobs/{job['id']}/sample", size=size, **params)["items"]]


def finished(api, response):
    job = api.wait(ok(response, 202)["id"])
    assert job["status"] == "succeeded", job
    return job


def test_a_larger_sample_extends_a_smaller_one(api, text_job):
    path = f"/jobs/{text_job['id']}/sample"
    everything = api.read(path)["items"]
    assert api.read(path, size=4)["items"] == everything[:4]
    in_order = [
        {"index": index, "id": str(index + 1), "text": text, "truncated": False, "given": None}
        for index, text in enumerate(samples.TARGET_TEXTS)
    ]
    assert sorted(everything, key=lambda item: item["index"]) == in_order != everything


def test_items_without_a_prediction_are_never_sampled(api, image_job):
    for purpose in ("measure", "teach"):
        assert set(sample(api, image_job, 50, purpose=purpose)) == set(samples.TARGET_IMAGES)


def test_labels_are_merged_corrected_and_measured(service, job):
    path = f"/jobs/{job['id']}/labels"
    assert service.read(path) == {"labels": {}, "measured": None, "classes": ["food", "sport"]}
    said = {row["id"]: row["label"] for row in service.predictions(job["id"])}
    a, b, c, d, e = sample(service, job, 5)
    put(service, job, {a: f" {said[a].upper()}", b: OTHER[said[b]], e: "food"})
    changes = {b: said[b], c: "(None of these)", d: "News", e: None}
    check = put(service, job, changes, new_classes=["news"])
    assert check["labels"] == {a: said[a], b: said[b], c: "(none of these)", d: "news"}
    assert check["classes"] == ["food", "sport", "news"]
    measured = check["measured"]
    assert (measured["count"], measured["accuracy"]) == (4, 0.5)
    matrix = dict(zip(measured["labels"], measured["confusion_matrix"], strict=True))
    assert matrix["news"] == [label == said[d] for label in measured["labels"]]
    assert measured["per_class"]["news"] == {
        "count": 1,
        "predicted": 0,
        "precision": None,
        "recall": 0,
    }

    response = service.put(path, json={"labels": {e: "food", "999": "food"}})
    assert "'999'" in refused(response, 422, "invalid_input")
    response = service.put(path, json={"labels": {a: "news", e: "sprot"}})
    assert "nearest is 'sport'" in refused(response, 422, "no_such_class")
    assert service.read(path) == check


def test_only_random_labels_correct_the_report(service, job):
    path = f"/jobs/{job['id']}/report"
    before = service.read(path)
    wrong = {row["id"]: OTHER[row["label"]] for row in service.predictions(job["id"])}
    by_hand = sample(service, job, SIZE)[40::4]
    assert put(service, job, {item: wrong[item] for item in by_hand})["measured"] is None
    assert service.read(path) == before
    assert not set(by_hand) & set(sample(service, job, SIZE, purpose="teach"))

    assert (
        put(service, job, {it: wrong[it] for it in sample(service, job, 25)})["measured"]["count"]
        == 25
    )
    after = service.read(path)
    assert after["estimated_accuracy"]["value"] < 0.1
    assert (after["needs_labels"], after["measured_on"]) == (True, 25)
    assert after["reason"].startswith("Do not rely on this model yet")


def test_labels_make_a_round_trip_through_a_sheet(service, job):
    path = f"/datasets/{job['request']['target']}/labels"
    sheet = service.get(f"/jobs/{job['id']}/sample", params={"size": 6, "format": "csv"})
    header, *rows = csv.reader(io.StringIO(sheet.content.decode("utf-8-sig")))
    filled = [[item, TRUTH[item].title(), *rest] for item, _, *rest in rows[:5]] + rows[5:]
    changed = ok(service.post(path, files={"file": samples.table(filled, header)}))
    assert changed == {"stored": 5, "withdrawn": 0, "total": 5}

    first = service.read(path, limit=3)
    listed = first["items"] + service.read(path, cursor=first["next"])["items"]
    assert {it["id"]: (it["given"], it["random"]) for it in listed} == {
        item: (TRUTH[item], True) for item in sample(service, job, 5)
    }
    exported = service.get(path, params={"format": "csv"}).content
    ok(service.put(path, json={"labels": dict.fromkeys(TRUTH)}))
    assert service.read(path)["items"] == []
    ok(service.post(path, files={"file": ("labels.csv", exported)}))
    assert service.read(path)["items"] == listed

    file = samples.table([["1", "news"]], ["id", "label"])
    refused(service.post(path, files={"file": file}), 422, "no_such_class")
    ok(service.post(path, files={"file": file}, data={"new_classes": "news"}))


def test_labels_that_refute_a_model_reach_its_bulk_reports_and_its_traffic(service, job):
    model, batch = job["model_id"], service.upload(tiny.texts(3, 60), label_column="none")
    ok(service.post("/predict", json={"model": model, "texts": ["soup bread", "tennis"] * 20}))

    def estimates():
        bulk = service.post(f"/models/{model}/predictions", json={"dataset": batch})
        report = service.read(f"/jobs/{finished(service, bulk)['id']}/report")
        traffic = service.read(f"/models/{model}/traffic")
        return [report["estimated_accuracy"]["high"], traffic["estimated_accuracy"]["high"]]

    assert min(estimates()) > 0.6
    said = {
        it["id"]: it["label"]
        for it in service.read(f"/jobs/{job['id']}/predictions", format="json")["items"]
    }
    put(service, job, {item: OTHER[said[item]] for item in sample(service, job, 40)})
    assert max(estimates()) < 0.3


def test_a_typo_inside_a_target_does_not_become_a_class(service, source):
    target = service.upload(samples.table([["tennis", "sprot"], ["soup", "food"]]))
    body = {"source": source, "target": target, "learn_from_target_labels": True, **tiny.AUTO_JOB}
    refused(service.post("/jobs", json=body), 422, "no_such_class")


def test_a_chain_of_refinements(service, job):
    path = f"/jobs/{job['id']}/refine"
    refused(service.post(path), 422, "no_labels")
    put(service, job, {item: TRUTH[item] for item in sample(service, job, 20)})
    key = {"Idempotency-Key": "refine once"}
    child = finished(service, service.post(path, headers=key))
    assert ok(service.post(path, headers=key), 202)["id"] == child["id"]
    assert child["request"] == job["request"] | {"refines": job["id"], "model": job["model_id"]}
    assert sample(service, child, 30) == sample(service, job, 30)

    put(service, child, {item: TRUTH[item] for item in sample(service, child, 5, purpose="teach")})
    last = finished(service, service.post(f"/jobs/{child['id']}/refine", json={"name": "third"}))
    assert (last["name"], last["request"]["model"]) == ("third", child["model_id"])
    points = service.read(f"/jobs/{last['id']}/curve")["points"]
    assert [point["job_id"] for point in points] == [job["id"], child["id"], last["id"]]


def test_a_bulk_prediction_warns_samples_and_measures(service, adapted):
    long = "soup " * 500 + "end"
    rows = [["=a", long], ["b", "@tennis"], ["c", ""]]
    dataset = service.upload(samples.table(rows, ["id", "text"], "new.csv"))
    posted = service.post(f"/models/{adapted['model_id']}/predictions", json={"dataset": dataset})
    job = finished(service, posted)
    assert job["warnings"][0]["message"].startswith("new.csv: ")
    items = {it["id"]: it for it in service.read(f"/jobs/{job['id']}/sample")["items"]}
    assert {item: it["truncated"] for item, it in items.items()} == {"=a": True, "b": False}
    assert service.get(f"/datasets/{dataset}/items/0/text").text == long
    measured = put(service, job, {"=a": "food", "b": "sport"})["measured"]
    assert (measured["count"], measured["source_only_accuracy"]) == (2, None)

    path = f"/jobs/{job['id']}/predictions"
    assert ok(service.patch(f"/jobs/{job['id']}", json={"name": 'a/"猫'}))["name"] == 'a/"猫'
    guarded = service.get(path, params={"include": "text,runner_up"})
    header, first, second, empty = csv.reader(io.StringIO(guarded.text))
    assert header == ["id", "label", "confidence", "unknown", "text", "runner_up"]
    assert (first[0], first[4], second[4], empty) == ("'=a", long, "'@tennis", ["c"] + [""] * 5)
    assert first[3] in ("true", "false")
    assert guarded.headers["x-adaptd-guarded-cells"] == "2"
    assert guarded.headers["content-disposition"] == (
        "attachment; filename=\"a__.csv\"; filename*=UTF-8''a_%E7%8C%AB.csv"
    )
    exact = service.get(path, params={"exact": True})
    assert (exact.text.split()[1][:3], exact.headers["x-adaptd-guarded-cells"]) == ("=a,", "0")
    row = service.read(path, format="json")["items"][0]
    assert list(row) == ["id", "label", "confidence", "unknown", "source_only_label"]
    refused(service.get(path, params={"include": "teach_rank"}), 422, "invalid_input")

    refined = finished(service, service.post(f"/jobs/{job['id']}/refine"))
    assert (refined["kind"], refined["request"]["target"]) == ("adapt", dataset)


def test_a_refresh_takes_a_model_in_place_of_a_source(service, source, adapted):
    body = {"model": adapted["model_id"], "target": service.upload(tiny.texts(2))}
    for wrong in ({"source": source}, {"model": None}, {"refines": "job"}, {"backbone": "other"}):
        refused(service.post("/jobs", json=body | wrong), 422, "invalid_input")
    job = finished(service, service.post("/jobs", json=body))
    assert job["request"] == adapted["request"] | body
