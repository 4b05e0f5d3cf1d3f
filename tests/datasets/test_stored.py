"""The stored format, which every later version must open."""

import hashlib
import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.ingest import Columns, Upload, ingest
from adaptd.datasets.spellings import label_key
from adaptd.datasets.stored import FORMAT_VERSION, StoredDataset, read_labels
from adaptd.datasets.text import clean_text
from adaptd.errors import InvalidInput, UnsupportedFormat

# Written by the first release. Never write it again: add a folder for each new format.
FORMAT_1 = Path(__file__).parent / "format_1"


def store(data, folder):
    ingest([Upload("t.csv", io.BytesIO(data.encode()))], folder, Columns(), DatasetLimits())


def test_format_1_opens():
    dataset = StoredDataset(FORMAT_1)
    contents = ["Très bien".encode(), b"", b"two\nlines", b"no label"]
    assert (dataset.modality, len(dataset), dataset.ids) == ("text", 4, ["a", "b", "é", "d"])
    assert [dataset.content(index) for index in range(4)] == contents
    assert [dataset.size(index) for index in range(4)] == list(map(len, contents))
    assert dataset.digests == [hashlib.sha256(c).hexdigest() if c else None for c in contents]
    assert read_labels(FORMAT_1) == ["good", None, "bad", None]


@pytest.mark.parametrize("open_dataset", [StoredDataset, read_labels])
def test_a_newer_format_is_refused(tmp_path, open_dataset):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    (tmp_path / "dataset.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(UnsupportedFormat, match="Upgrade adaptd"):
        open_dataset(tmp_path)


def test_labels_touch_only_their_own_file(tmp_path):
    store("text,label\none,a\ntwo,b\n", tmp_path / "labelled")
    store("text\none\ntwo\n", tmp_path / "bare")
    differing = [
        file.name
        for file in (tmp_path / "labelled").iterdir()
        if file.read_bytes() != (tmp_path / "bare" / file.name).read_bytes()
    ]
    assert differing == ["labels.json"]
    (tmp_path / "labelled" / "labels.json").unlink()
    assert StoredDataset(tmp_path / "labelled").content(1) == b"two"


def test_threads_read_items_in_any_order(tmp_path):
    texts = [f"item {number} " + "x" * (number % 50) + "." for number in range(5000)]
    store("\n".join(["text", *texts]), tmp_path)
    order = range(4999, 0, -7)
    with ThreadPoolExecutor(8) as pool:
        contents = list(pool.map(StoredDataset(tmp_path).content, order))
    assert contents == [texts[index].encode() for index in order]


def test_a_failure_late_in_the_upload_leaves_nothing(tmp_path):
    with pytest.raises(InvalidInput, match="Row 3002"):
        store("text,label\n" + "fine,a\n" * 3000 + "one,too,many\n", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_label_key_merges_spellings_and_nothing_else():
    assert len(set(map(label_key, ["Not Spam", " not\xa0spam ", "ＮＯＴ  SPAM"]))) == 1
    assert len(set(map(label_key, ["7", "07", "7.0", "C", "C++", "cafe", "café"]))) == 7


def test_clean_text_keeps_what_a_reader_sees():
    messy = "\ufeff \x1b[32mCafe\u0301\x1b[0m\x00\r\n\tnext 👩‍💻\ud83d "
    assert clean_text(messy) == "Café\n\tnext 👩‍💻"
