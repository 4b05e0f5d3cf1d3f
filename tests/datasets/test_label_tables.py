"""A table beside the files: each label lands on its own file, or the upload is refused."""

import json

import pytest

from adaptd.errors import InvalidInput
from tests.datasets.making import csv_of, pictures, read, zip_of

NUMBERED = {f"{number}.png": "cat" if number < 6 else "dog" for number in range(12)}
PETS = {"cat/1.png": "cat", "cat/2.png": "cat", "dog/3.png": "dog"}


def upload(paths, tables, **options):
    return read("t.zip", zip_of(pictures(*paths) | tables), **options)


@pytest.mark.parametrize("counter", ["", "Unnamed: 0", "id"])
@pytest.mark.parametrize(("name", "suffix"), [("filename", ".png"), ("scan", ".png"), ("file", "")])
def test_row_numbers_are_not_taken_for_file_names(counter, name, suffix):
    rows = [
        (number, path.replace(".png", suffix), NUMBERED[path])
        for number, path in enumerate(sorted(NUMBERED))
    ]
    result = upload(NUMBERED, {"labels.csv": csv_of([(counter, name, "label"), *rows])})
    assert result.label_by_id == NUMBERED
    assert result.summary.columns.file == name
    assert result.summary.available_columns == [counter or "1", name, "label"]


def test_row_numbers_do_not_stand_in_for_names_that_fit_no_file():
    rows = [(number, f"other{number}.png", "ab"[number % 2]) for number in range(12)]
    result = upload(NUMBERED, {"labels.csv": csv_of([("", "filename", "label"), *rows])})
    assert not result.summary.labeled
    assert "labels.csv" in result.warnings["unread_table"]


def test_two_columns_of_file_names_need_the_option():
    tables = {"labels.csv": "before,after,label\n1.png,2.png,a\n3.png,4.png,b\n"}
    paths = ["1.png", "2.png", "3.png", "4.png"]
    with pytest.raises(InvalidInput, match=r"'before', 'after'.*Set id_column"):
        upload(paths, tables)
    assert upload(paths, tables, id="after").labels == [None, "a", None, "b"]


@pytest.mark.parametrize(("header", "separator"), [("", " "), ("", ","), ("path,label\n", ",")])
def test_a_table_takes_the_place_of_folders_that_are_not_its_classes(header, separator):
    labels = {"monday/1.png": "cat", "monday/2.png": "dog", "tuesday/3.png": "cat"}
    table = header + "".join(f"{path}{separator}{label}\n" for path, label in labels.items())
    result = upload([*labels, "friday/4.png"], {"list.txt": table})
    assert result.label_by_id == labels | {"friday/4.png": None}


def test_class_folders_beside_a_column_that_only_looks_like_labels_need_the_option():
    tables = {"meta.csv": "file,camera\ncat/1.png,left\ncat/2.png,right\ndog/3.png,left\n"}
    with pytest.raises(InvalidInput, match=r"'camera'.*Set label_column to folders"):
        upload(PETS, tables)
    assert upload(PETS, tables, label="folders").label_by_id == PETS
    assert upload(PETS, tables, label="camera").labels == ["left", "right", "left"]
    assert not upload(PETS, tables, label="none").summary.labeled


def test_a_table_for_one_split_leaves_the_other_its_folders():
    labels = {f"train/{path}": label for path, label in PETS.items()}
    labels |= {"val/a.png": "dog", "val/b.png": "cat"}
    assert upload(labels, {"val.csv": "ImageId,Class\na,dog\nb,cat\n"}).label_by_id == labels


TRAIN = dict(list(NUMBERED.items())[3:9])
TEST = [path for path in NUMBERED if path not in TRAIN]


@pytest.mark.parametrize("name", ["submission_example.csv", "SampleSubmission.csv", "submit.csv"])
def test_a_template_for_answers_gives_no_labels(name):
    tables = {
        "train.csv": csv_of([("image", "label"), *TRAIN.items()]),
        name: csv_of([("image", "label"), *((path, "cat") for path in TEST)]),
    }
    assert upload(NUMBERED, tables).label_by_id == TRAIN | dict.fromkeys(TEST)
    tables["answers.csv"] = tables.pop(name)
    with pytest.raises(InvalidInput, match=r"answers\.csv gives all its files one label"):
        upload(NUMBERED, tables)


@pytest.mark.parametrize("options", [{}, {"label": "target"}])
def test_a_test_table_takes_no_other_column_for_its_labels(options):
    tables = {
        "train.csv": csv_of([("image", "target", "site"), *((*row, "x") for row in TRAIN.items())]),
        "test.csv": csv_of([("image", "site"), *zip(TEST, "xyxyxy", strict=True)]),
    }
    assert upload(NUMBERED, tables, **options).label_by_id == TRAIN | dict.fromkeys(TEST)
    with pytest.raises(InvalidInput, match="no such column"):
        upload(NUMBERED, tables, label="nope")


def test_a_broken_label_table_is_not_passed_over():
    with pytest.raises(InvalidInput, match=r"Row 3 of labels\.csv"):
        upload(PETS, {"labels.csv": "file,label\n1.png,a\n2.png,b,c\n"})


def test_labels_in_another_layout_get_advice():
    document = {"classes": ["cat", "dog"], "labels": {"a": 0, "b": 1}}
    result = upload(["data/a.png", "data/b.png"], {"labels.json": json.dumps(document)})
    assert not result.summary.labeled
    assert "columns filename and label" in result.warnings["unread_table"]


@pytest.mark.parametrize(
    "table",
    [
        "filename,label\na.jpg,cat\nb.jpg,dog\n",
        "scan,label\nday 1/a.JPG,cat\nday 2/b.JPG,dog\n",
        "path,label\ndocs/a.txt,cat\ndocs/b.txt,dog\n",
        "images/a.jpg 0\nimages/b.jpg 1\n",
    ],
)
def test_a_table_without_its_files_is_refused(table):
    with pytest.raises(InvalidInput, match="they are missing"):
        read("t.csv", table)
    assert read("t.csv", table, text="1").summary.size == 2
