"""Archives and loose files: which are items, and what their labels are."""

import io
import json
import tarfile
import zipfile

import pytest
from PIL import Image

from adaptd.errors import InvalidInput
from tests.datasets.making import (
    encoded,
    picture,
    pictures,
    read,
    read_all,
    tar_of,
    xlsx_of,
    zip_of,
)

PETS = {"cat/1.png": "cat", "cat/2.png": "cat", "dog/1.png": "dog"}
CLUTTER = [
    "__MACOSX/cat/._1.png", ".DS_Store", "cat/.DS_Store", "cat/._1.png", "dog/Thumbs.db",
    "cat/.ipynb_checkpoints/1-checkpoint.png", "README", "cat/readme.txt", "LICENSE.md", "empty/",
]  # fmt: skip


@pytest.mark.parametrize("wrapper", ["", "pets/", "data/train/", "amazon/images/"])
@pytest.mark.parametrize("mode", ["zip", "w", "w:gz", "w:bz2"])
def test_class_folders_inside_wrappers_and_clutter(wrapper, mode):
    images = pictures(*(wrapper + path for path in PETS))
    files = {wrapper + name: picture() for name in CLUTTER if mode == "zip" or name[-1] != "/"}
    result = read(
        "upload", zip_of(files | images) if mode == "zip" else tar_of(files | images, mode)
    )
    assert result.summary.modality == "image"
    assert result.ids == list(images)
    assert result.contents == list(images.values())
    assert result.labels == list(PETS.values())
    assert result.warnings == {}


@pytest.mark.parametrize(
    ("labels", "warnings"),
    [
        ({"1.png": None, "2.png": None}, []),
        ({"images/1.png": None, "images/2.png": None}, []),
        ({"cat/1.png": None, "cat/2.png": None}, ["single_folder"]),
        ({"train/1.png": None, "test/1.png": None}, ["pooled_splits"]),
        (
            {"train/cat/1.png": "cat", "train/dog/1.png": "dog", "val/cat/1.png": "cat"},
            ["pooled_splits"],
        ),
        (
            {"train/a/1.png": "a", "train/b/1.png": "b", "test/1.png": None},
            ["pooled_splits", "missing_label"],
        ),
        (
            {f"{s}/{s}/{c}/1.png": c for s in ("x_train", "x_test") for c in "ab"}
            | {"x_pred/x_pred/1.png": None},
            ["nested_folders", "missing_label"],
        ),
        ({f"{c}/1.png": c for c in ("training_shoes", "test_tubes", "house")}, []),
        ({f"{c}/1.png": c for c in ("test", "valid", "invalid")}, []),
        ({"photos/1.png": "photos", "docs/1.png": "docs"}, []),
        (
            {"train/photos/1.png": "photos", "train/docs/1.png": "docs", "val/docs/1.png": "docs"},
            ["pooled_splits"],
        ),
        ({f"{c}/{d}/1.png": c for c in "ab" for d in ("images", "thumbs")}, ["nested_folders"]),
        ({"mask/1.png": "mask", "no_mask/1.png": "no_mask"}, []),
        ({"a/1.png": "a", "b/1.png": "b", "no_label/1.png": None}, ["missing_label"]),
        ({"A/1.png": "A", "a/1.png": "a", "b/1.png": "b"}, []),
        ({"a/train/1.png": "a", "a/test/1.png": "a", "b/train/1.png": "b"}, ["pooled_splits"]),
        ({"train/1.png": "train", "bus/1.png": "bus"}, []),
        ({"valid/1.png": "valid", "invalid/1.png": "invalid"}, []),
        ({"train/train/1.png": "train", "train/bus/1.png": "bus"}, []),
        ({"a/images/1.png": "a", "b/images/1.png": "b"}, []),
        ({"cat/1.png": "cat", "cat/more/1.png": "cat", "dog/1.png": "dog"}, ["nested_folders"]),
        ({"cat/tabby/1.png": "cat", "dog/pug/1.png": "dog"}, ["nested_folders"]),
        ({"cat/day1/1.png": "cat", "dog/day1/1.png": "dog"}, ["nested_folders"]),
        (
            {f"{d}/images/{c}/1.png": c for d in ("shop", "webcam") for c in "ab"},
            ["nested_folders"],
        ),
        ({"cover.png": None, "x/a/1.png": "a", "x/b/1.png": "b"}, ["missing_label"]),
        ({"a/1.png": "a", "b/1.png": "b", "unlabeled/1.png": None}, ["missing_label"]),
        ({"2024-05-01/1.png": "2024-05-01", "2024-05-02/1.png": "2024-05-02"}, []),
        (
            {"val/Cat/1.png": "cat", "train/cat/1.png": "cat", "train/b/1.png": "b"},
            ["pooled_splits", "merged_labels"],
        ),
    ],
    ids=lambda value: next(iter(value), "quiet"),
)
def test_which_folder_is_the_class(labels, warnings):
    result = read("t.zip", zip_of(pictures(*labels)))
    assert result.label_by_id == labels
    assert list(result.warnings) == warnings


def test_folders_that_are_not_classes_can_be_turned_off():
    result = read("t.zip", zip_of(pictures(*PETS)), {"max_classes": 1}, label="none")
    assert (result.summary.size, result.summary.labeled) == (3, False)


def test_images_are_known_by_content_and_other_files_are_named():
    files = {
        "a/1.JPG": picture(1, "JPEG"),
        "a/png.jpg": picture(2),
        "a/no-extension": picture(3, "JPEG"),
        **{f"b/1.{kind.lower()}": picture(4, kind) for kind in ("WEBP", "TIFF", "BMP", "GIF")},
    }
    others = {"a/1.txt": "a caption", "a/1.JPG.json": "{}", "make.py": "pass", "info.json": "{}"}
    result = read("t.zip", zip_of(files | others))
    assert result.contents == list(files.values())
    assert result.warnings["ignored_files"].endswith("; ".join(others))


def test_backslashes_dots_and_decomposed_accents_in_names():
    result = read("t.zip", zip_of(pictures("猫\\1.png", "./cafe\u0301/1.png", "../../dog/1.png")))
    assert result.label_by_id == {"猫/1.png": "猫", "café/1.png": "café", "dog/1.png": "dog"}


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [
        ("utf-8", ["猫", "café"]),
        ("gb18030", ["汽车", "飞机"]),
        ("cp866", ["кошка", "собака"]),
        ("cp850", ["Äpfel", "Gemüse"]),
    ],
)
def test_zip_names_without_the_utf8_flag(encoding, classes):
    raw = [name.encode(encoding) for name in classes]
    stand_ins = [letter * len(name) for letter, name in zip("QZ", raw, strict=True)]
    data = zip_of(pictures(*(f"{name}/1.png" for name in stand_ins)))
    for stand_in, name in zip(stand_ins, raw, strict=True):
        data = data.replace(f"{stand_in}/".encode(), name + b"/")
    assert read("t.zip", data).labels == classes


def test_a_broken_image_is_named_and_keeps_its_place():
    noise = encoded(Image.effect_noise((64, 64), 80), "JPEG")
    files = {
        "a/1.png": picture(1),
        "a/cut.jpg": noise[: len(noise) // 2],
        "a/empty.jpg": b"",
        "b/phone.heic": b"\0\0\0\x18ftypheic" + bytes(20),
        "b/2.png": picture(2),
    }
    result = read("t.zip", zip_of(files))
    assert result.ids == list(files)
    assert result.contents == [picture(1), None, None, None, picture(2)]
    assert result.summary.classes == {"a": 1, "b": 1}
    for cause in ("a/cut.jpg: The image is damaged", "a/empty.jpg: The file is empty", "HEIC"):
        assert cause in result.warnings["unreadable_image"]


def test_loose_files_keep_their_order_and_folders():
    assert read_all(pictures("b.png", "a.png") | {".DS_Store": "x"}).ids == ["b.png", "a.png"]
    assert read_all(pictures(*PETS)).label_by_id == PETS


def test_an_archive_among_others_is_a_folder():
    archives = {
        "cat.zip": zip_of(pictures("1.png", "2.png")),
        "dog.tar.gz": tar_of(pictures("1.png"), "w:gz"),
    }
    assert read_all(archives).label_by_id == PETS
    assert read("both.zip", zip_of(archives)).label_by_id == PETS


FLAT = pictures("set/images/a.png", "set/images/b.v2.png", "set/images/c.png")
LISTS = {
    "labels.csv": "filename,label\nc.png,x\na.png,x\nb.v2.png,y\n",
    "stems.csv": "id,breed\na,x\nb.v2,y\nc,x\n",
    "paths.tsv": "class\tpath\nx\timages\\A.PNG\ny\t./images/b.v2.png\nx\tC:\\old\\c.png\n",
    "no-header.csv": "a.png,x\nb.v2.png,y\nc.png,x\n",
    "list.txt": "images/a.png x\nimages/b.v2.png y\nimages/c.png x\n",
    "map.json": json.dumps({"a.png": "x", "b.v2.png": "y", "c.png": "x"}),
    "labels.xlsx": xlsx_of([["Image", "Label"], ["a.png", "x"], ["b.v2.png", "y"], ["c.png", "x"]]),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_table_of_file_names_gives_the_labels(name):
    inside = read("t.zip", zip_of(FLAT | {f"set/{name}": LISTS[name]}))
    beside = read_all({"t.zip": zip_of(FLAT), name: LISTS[name]})
    assert inside.labels == beside.labels == ["x", "y", "x"]
    assert inside.summary.columns.file


def test_each_split_takes_its_own_table():
    files = pictures("train/1.png", "train/2.png", "test/1.png", "test/2.png")
    tables = {
        "trainLabels.csv": "file,label\n1.png,a\n2.png,b\n",
        "test.csv": "file\n1.png\n2.png\n",
    }
    assert read("t.zip", zip_of(files | tables)).labels == ["a", "b", None, None]


def test_a_label_never_goes_to_a_namesake_or_by_a_toss():
    table = "file,label\nx/1.png,a\nx/2.png,b\n1.png,b\ny/3.png,a\ny/3.png,b\n"
    files = pictures("x/1.png", "y/1.png", "y/2.png", "y/3.png")
    result = read("t.zip", zip_of(files | {"labels.csv": table}))
    assert result.labels == ["a", None, None, None]
    assert "row 3 of labels.csv; row 4" in result.warnings["unmatched_rows"]
    assert "y/3.png" in result.warnings["conflicting_labels"]


def test_masks_beside_images_are_not_items():
    paths = [f"{c}/{d}/1.png" for c in ("healthy", "sick") for d in ("images", "masks")]
    result = read("t.zip", zip_of(pictures(*paths)))
    assert result.label_by_id == {paths[0]: "healthy", paths[2]: "sick"}
    assert paths[1] in result.warnings["ignored_files"]


def test_a_picture_beside_a_table_does_not_make_an_image_dataset():
    data = zip_of({"cat.png": picture(), "t.csv": "text,label\nit purrs,cat\nit barks,dog\n"})
    assert read("t.zip", data).rows == [("it purrs", "cat"), ("it barks", "dog")]


def test_text_files_in_class_folders():
    files = {
        "news/good/1.txt": "Très bien, à côté de l’été,\r\nmerci".encode("cp1252"),
        "news/good/20417": "text,label".encode("utf-16"),
        "news/bad/1.txt": "\ufeffAwful 😞\n",
        "news/bad/2.txt": "",
        "news/README.txt": "About this set",
    }
    result = read("t.zip", zip_of(files))
    assert result.summary.modality == "text"
    assert result.ids == list(files)[:4]
    assert result.rows == [
        ("Très bien, à côté de l’été,\nmerci", "good"),
        ("text,label", "good"),
        ("Awful 😞", "bad"),
        (None, None),
    ]


def test_text_files_with_a_label_table_and_as_lists_of_lines():
    files = {"a.txt": "one", "b.txt": "two", "labels.csv": "file,label\na.txt,x\nb.txt,y\n"}
    assert read("t.zip", zip_of(files)).rows == [("one", "x"), ("two", "y")]
    splits = {"train.txt": "one\ntwo\n", "test.txt": "three\n"}
    assert read("t.zip", zip_of(splits)).texts == ["one", "two", "three"]


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "outside.png").write_bytes(picture(9))
    data = io.BytesIO(tar_of(pictures(*PETS)))
    link = tarfile.TarInfo("dog/link.png")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "outside.png")
    with tarfile.open(fileobj=data, mode="a") as archive:
        archive.addfile(link)
    result = read("t.tar", data.getvalue())
    assert result.ids == list(PETS)
    assert "dog/link.png" in result.warnings["ignored_files"]


def zip_with_field(offset, value):
    data = bytearray(zip_of(pictures("a/1.png")))
    data[data.index(b"PK\x01\x02") + offset] = value
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.zip", zip_of({}), "holds no files"),
        ("t.zip", zip_of({"a/1.jpg": "no image"}), "no usable image. a/1.jpg"),
        ("t.zip", zip_of(pictures(*PETS))[:-30], "t.zip is damaged"),
        (
            "t.zip",
            zip_of(pictures("a/1.png"), zipfile.ZIP_STORED).replace(b"IDAT", b"IDAX"),
            "a/1.png is damaged",
        ),
        ("t.zip", zip_with_field(8, 1), "password"),
        ("t.zip", zip_with_field(10, 9), "deflate64"),
        ("t.tar", tar_of(pictures(*PETS))[:2048], "t.tar is damaged"),
        ("t.tgz", tar_of(pictures(*PETS), "w:gz")[:-40], "t.tgz is damaged"),
        ("t.7z", b"7z\xbc\xaf\x27\x1c", "not in a format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(name, data)
