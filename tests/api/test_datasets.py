import io
from datetime import datetime, timedelta

import pytest
from PIL import Image

from tests.harness import samples
from tests.harness.api import ok, refused


def test_an_upload_is_described_and_can_be_paged_through(api):
    file = samples.table(samples.SOURCE_ROWS, header=["a", "b"])
    fields = {"name": "<b>Тема</b>", "text_column": "a", "label_column": "b"}
    response = api.post("/datasets", files={"file": file}, data=fields)
    dataset = ok(response, 201)
    assert dataset == api.read(response.headers["location"])
    assert dataset["name"] == "<b>Тема</b>"
    assert (dataset["modality"], dataset["size"], dataset["labeled"]) == ("text", 12, True)
    assert dataset["classes"] == {"food": 6, "sport": 6}
    assert datetime.fromisoformat(dataset["created_at"]).utcoffset() == timedelta(0)

    first = api.read(f"/datasets/{dataset['id']}/items", limit=8)
    rest = api.read(f"/datasets/{dataset['id']}/items", cursor=first["next"])
    items = first["items"] + rest["items"]
    assert [(item["text"], item["label"]) for item in items] == samples.SOURCE_ROWS
    assert rest["next"] is None
    assert api.read(f"/datasets/{dataset['id']}/items/11") == items[11]
    for index in (-1, 12):
        refused(api.get(f"/datasets/{dataset['id']}/items/{index}"), 404, "not_found")


def test_a_folder_may_come_as_thousands_of_parts(embedded):
    png = samples.SOURCE_IMAGES["down/0.png"]
    files = [("file", (f"фото/{'ab'[n % 2]}/{n}.png", png)) for n in range(1500)]
    dataset = ok(embedded.api.post("/datasets", files=files), 201)
    assert (dataset["name"], dataset["classes"]) == ("фото", {"a": 750, "b": 750})


def test_thumbnails_are_jpegs_of_readable_images(api, images, texts):
    response = api.get(f"/datasets/{images[0]}/items/0/thumbnail")
    assert Image.open(io.BytesIO(response.content)).format == "JPEG"
    items = api.read(f"/datasets/{images[1]}/items")["items"]
    (broken,) = [item["index"] for item in items if not item["usable"]]
    refused(api.get(f"/datasets/{images[1]}/items/{broken}/thumbnail"), 404, "not_found")
    refused(api.get(f"/datasets/{texts[0]}/items/0/thumbnail"), 404, "not_found")


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (
            {"files": {"file": ("cut.zip", samples.zipped(samples.SOURCE_IMAGES)[1][:900])}},
            "cut.zip",
        ),
        ({"files": {"file": samples.SOURCE_TEXT}, "data": {"text_column": "nope"}}, "nope"),
        ({"files": {"file": samples.SOURCE_TEXT}, "data": {"lable_column": "x"}}, "lable_column"),
        ({"files": {"file": samples.SOURCE_TEXT}, "data": {"name": "a\0b"}}, "name"),
        ({"files": {"data": samples.SOURCE_TEXT}}, "files go in file"),
        ({"files": {"file": (None, "texts.csv")}}, "file=@PATH"),
        ({"json": {"file": "texts.csv"}}, "multipart/form-data"),
    ],
)
def test_a_bad_upload_names_the_cause_and_leaves_nothing(embedded, body, named):
    before = embedded.api.read("/datasets"), embedded.stored_files()
    response = embedded.api.post("/datasets", **body)
    assert response.status_code == 422
    assert named in response.json()["detail"]
    assert embedded.api.read("/datasets") == before[0]
    assert embedded.stored_files() <= before[1]


def test_a_form_that_was_cut_short_is_not_a_smaller_dataset(embedded):
    files = [("file", item) for item in samples.SOURCE_IMAGES.items()]
    request = embedded.api.build_request("POST", "/datasets", files=files)
    headers = {"content-type": request.headers["content-type"]}
    response = embedded.api.post("/datasets", content=request.read()[:-500], headers=headers)
    assert "closing boundary" in refused(response, 422, "invalid_input")


def test_deleting_frees_the_storage(stack, api):
    dataset = api.upload(samples.SOURCE_TEXT)
    assert any(dataset in key for key in stack.stored_files())
    ok(api.delete(f"/datasets/{dataset}"), 204)
    assert not any(dataset in key for key in stack.stored_files())
    refused(api.get(f"/datasets/{dataset}"), 404, "not_found")
    refused(api.delete(f"/datasets/{dataset}"), 404, "not_found")


def test_lists_are_newest_first_and_keep_their_place(api):
    made = [api.upload(samples.SOURCE_TEXT) for _ in range(3)]
    first = api.read("/datasets", limit=2)
    api.upload(samples.SOURCE_TEXT)
    second = api.read("/datasets", limit=1, cursor=first["next"])
    assert [item["id"] for item in first["items"] + second["items"]] == made[::-1]


def test_the_options_of_an_upload_reach_the_reader(embedded):
    file = ("t.csv", "text,label,note\nTrès,A,\nbien,a,\n".encode("cp850"))
    fields = {"encoding": "cp850", "exact_labels": "true"}
    dataset = ok(embedded.api.post("/datasets", files={"file": file}, data=fields), 201)
    assert (dataset["encoding"], dataset["classes"]) == ("cp850", {"A": 1, "a": 1})
    assert dataset["available_columns"] == ["text", "label", "note"]
    assert embedded.api.read(f"/datasets/{dataset['id']}/items/0")["text"] == "Très"
