"""What Hugging Face, Label Studio, Roboflow and fastText write."""

import json

import pytest

from adaptd.errors import InvalidInput, LimitExceeded
from tests.datasets.making import parquet_of, picture, pictures, read, zip_of

IMAGES = [picture(shade) for shade in range(3)]
STRUCTS = [{"bytes": data, "path": None} for data in IMAGES]


def class_label(*names):
    return {"_type": "ClassLabel", "names": names}


@pytest.mark.parametrize("images", [STRUCTS, IMAGES], ids=["struct", "binary"])
def test_parquet_images_with_class_names(images):
    data = parquet_of({"image": images, "label": [1, 0, -1]}, label=class_label("A", "a"))
    result = read("train.parquet", data)
    assert (result.summary.modality, result.summary.columns.file) == ("image", "image")
    assert (result.contents, result.labels) == (IMAGES, ["a", "A", None])
    with pytest.raises(LimitExceeded, match="ADAPTD_MAX_IMAGE_BYTES"):
        read("train.parquet", data, {"max_image_bytes": 10})


def test_parquet_shards_keep_a_broken_image_in_its_place():
    broken = [{"bytes": None, "path": "gone.png"}, {"bytes": IMAGES[0], "path": "a.png"}]
    shards = {
        "train-0.parquet": parquet_of({"img": broken, "label": ["x", "y"]}),
        "test-0.parquet": parquet_of({"img": IMAGES}),
    }
    result = read("t.zip", zip_of(shards))
    assert result.contents == [None, IMAGES[0], *IMAGES]
    assert result.labels == [None, "y", None, None, None]
    assert "row 1 of train-0.parquet" in result.warnings["unreadable_image"]


def test_parquet_with_images_is_text_only_on_request():
    data = parquet_of({"image": STRUCTS, "text": ["a", "b", "c"]})
    assert read("t.parquet", data).contents == IMAGES
    assert read("t.parquet", data, text="text").texts == ["a", "b", "c"]


def test_parquet_that_only_points_to_its_images():
    images = [{"bytes": None, "path": path} for path in ("a.png", "b.png")]
    data = parquet_of({"image": images, "label": [1, 0]}, label=class_label("cat", "dog"))
    with pytest.raises(InvalidInput, match="they are missing"):
        read("t.parquet", data)
    files = pictures("a.png", "b.png") | {"t.parquet": data}
    assert read("t.zip", zip_of(files)).labels == ["dog", "cat"]


@pytest.mark.parametrize("value", [STRUCTS[:2], {"bytes": b"RIFF", "path": "a.wav"}])
def test_other_files_in_parquet_are_not_read_as_text(value):
    with pytest.raises(InvalidInput, match="text_column"):
        read("t.parquet", parquet_of({"clip": [value] * 2, "label": [0, 1]}))


def test_parquet_lists_of_class_numbers():
    feature = {"_type": "List", "feature": class_label("joy", "fear")}
    data = parquet_of({"text": ["a", "b", "c"], "labels": [[1], [0, 1], []]}, labels=feature)
    result = read("t.parquet", data)
    assert result.labels == ["fear", None, None]
    assert "row 2" in result.warnings["several_labels"]


def annotation(*choices, question="mood", **more):
    result = {"type": "choices", "from_name": question, "value": {"choices": choices}}
    return {"result": [result], **more}


def test_label_studio_tasks():
    annotations = [
        [annotation("good")],
        [annotation("good", was_cancelled=True), annotation("bad")],
        [annotation("bad"), annotation("bad")],
        [annotation("good"), annotation("bad")],
        [],
    ]
    tasks = [
        {"id": 7 + n, "data": {"said": f"text number {n}"}, "annotations": each}
        | {"predictions": [annotation("good")]}
        for n, each in enumerate(annotations)
    ]
    result = read("project.json", json.dumps(tasks))
    assert result.labels == ["good", "bad", "bad", None, None]
    assert (result.ids[0], result.texts[0]) == ("7", "text number 0")
    assert "row 4" in result.warnings["several_labels"]


def test_label_studio_with_two_questions_needs_the_option():
    answers = [annotation("good"), annotation("food", question="topic")]
    data = json.dumps([{"data": {"text": "Nice soup"}, "annotations": answers}])
    with pytest.raises(InvalidInput, match="Set label_column"):
        read("project.json", data)
    assert read("project.json", data, label="label.topic").labels == ["food"]


SERVED = {
    "/data/upload/3/0076adf1-a.png": "cat",
    "/data/local-files/?d=pets/my%20b.png": "dog",
    "/data/upload/3/00ed5be2-c.png": "cat",
}
EXPORTS = {
    "full.json": json.dumps(
        [{"data": {"image": url}, "annotations": [annotation(c)]} for url, c in SERVED.items()]
    ),
    "min.json": json.dumps([{"image": url, "choice": c} for url, c in SERVED.items()]),
    "table.csv": "annotator,choice,image\n" + "".join(f"1,{c},{u}\n" for u, c in SERVED.items()),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_label_studio_images_under_their_own_names_or_its(name):
    files = pictures("a.png", "my b.png", "00ed5be2-c.png") | {name: EXPORTS[name]}
    result = read("t.zip", zip_of(files))
    assert (result.labels, result.warnings) == (list(SERVED.values()), {})


@pytest.mark.parametrize(("first", "second"), [("cat", "dog"), ("0", "1"), ("target", "decoy")])
def test_roboflow_tables_of_zeros_and_ones(first, second):
    header = f"filename, {first}, {second}, Unlabeled\n"
    tables = {
        "train/_classes.csv": header + "a.png, , 1, 0\nb.png, 1, 1, 0\nc.png, 0, 0, 1\n",
        "valid/_classes.csv": header + "a.png, 1.0, 0.0, 0.0\n",
    }
    files = pictures("train/a.png", "train/b.png", "train/c.png", "valid/a.png")
    result = read("t.zip", zip_of(files | tables | {"README.roboflow.txt": "About"}))
    assert result.labels == [second, None, None, first]
    assert "train/b.png" in result.warnings["several_labels"]


FASTTEXT = (
    '__label__good Loved it, "truly"\n__label__bad\tBroke\n\n__label__good , Fine\n'
    "Far too loud __label__bad\n__label__good __label__bad Mixed\n"
)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("train.txt", FASTTEXT),
        ("reviews.train", FASTTEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("t.zip", zip_of({"a.txt": FASTTEXT.split("\n\n")[0], "b.txt": FASTTEXT.split("\n\n")[1]})),
    ],
    ids=range(3),
)
def test_fasttext_lines(name, data):
    result = read(name, data)
    assert result.texts == ['Loved it, "truly"', "Broke", "Fine", "Far too loud", "Mixed"]
    assert result.labels == ["good", "bad", "good", "bad", None]


LINES = "".join(f"Text {word}\n" for word in "abcdef")
SPLIT = [["Loved it", "good"], ["Broke", "bad"]]


@pytest.mark.parametrize(
    ("name", "data", "advice", "option", "size"),
    [
        ("t.txt", "1 Loved it\n0 Broke\n" * 6, "put a tab", {"text": "1"}, 12),
        ("t.zip", zip_of({"good.txt": LINES, "bad.txt": LINES}), "one CSV", {"label": "none"}, 2),
    ],
    ids=range(2),
)
def test_rarer_layouts_get_advice_and_an_option(name, data, advice, option, size):
    with pytest.raises(InvalidInput, match=advice):
        read(name, data)
    assert read(name, data, **option).summary.size == size


@pytest.mark.parametrize("split", [SPLIT, [{"text": text} for text, _ in SPLIT], ["one", "two"]])
def test_a_json_object_of_splits_gets_advice(split):
    with pytest.raises(InvalidInput, match="one array of records"):
        read("t.json", json.dumps({"train": split, "test": split}))
