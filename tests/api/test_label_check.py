from tests.harness import samples
from tests.harness.api import ok, refused


def test_a_larger_sample_extends_a_smaller_one(api, text_job):
    path = f"/jobs/{text_job['id']}/sample"
    everything = api.read(path)["items"]
    assert api.read(path, size=4)["items"] == everything[:4]
    in_order = [
        {"index": index, "id": str(index + 1), "text": text}
        for index, text in enumerate(samples.TARGET_TEXTS)
    ]
    assert sorted(everything, key=lambda item: item["index"]) == in_order != everything


def test_items_without_a_prediction_are_never_sampled(api, image_job):
    sample = api.read(f"/jobs/{image_job['id']}/sample")["items"]
    assert {item["id"] for item in sample} == set(samples.TARGET_IMAGES)


def test_labels_are_merged_corrected_and_measured(api, text_job):
    path = f"/jobs/{text_job['id']}/labels"
    assert api.read(path) == {"labels": {}, "measured": None}
    ok(api.put(path, json={"labels": {"1": " Food", "2": "sport", "3": "food"}}))
    check = ok(api.put(path, json={"labels": {"2": "food", "3": None, "7": "sport", "8": "news"}}))
    assert check["labels"] == {"1": "food", "2": "food", "7": "sport", "8": "news"}
    measured = check["measured"]
    assert (measured["count"], measured["accuracy"]) == (4, 0.75)
    assert measured["labels"] == ["food", "news", "sport"]
    assert measured["confusion_matrix"] == [[2, 0, 0], [0, 0, 1], [0, 0, 1]]

    response = api.put(path, json={"labels": {"4": "food", "99": "food"}})
    assert "'99'" in refused(response, 422, "invalid_input")
    assert api.read(path) == check
