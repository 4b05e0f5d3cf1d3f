"""However a table was saved, it is the same dataset."""

import csv
import datetime
import gzip
import json

import pytest

from adaptd.errors import InvalidInput
from tests.datasets.making import (
    csv_of,
    parquet_of,
    read,
    read_all,
    saved,
    tar_of,
    workbook,
    xlsx_of,
    zip_of,
)

HEADER = ("text", "label")
ROWS = [
    ("The café was lovely, and the staff were kind.", "positive"),
    ('He said "never again"; so did I.', "negative"),
    ("First line\n\nthird line", "positive"),
    ("Don’t waste your money | time", "negative"),
]
CLEAN = csv_of([HEADER, *ROWS])
SEMICOLONS = csv_of([HEADER, *ROWS], delimiter=";")
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
BY_COLUMN = {name: [record[name] for record in RECORDS] for name in HEADER}
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16-big-endian.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf16-no-bom.csv": CLEAN.encode("utf-16-le"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "excel-unicode.txt": csv_of([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": csv_of([HEADER, *ROWS], delimiter="\t"),
    "bars.csv": csv_of([HEADER, *ROWS], delimiter="|"),
    "all-quoted.csv": csv_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "doubled-line-ends.csv": csv_of([HEADER, *ROWS], lineterminator="\r\r\n"),
    "sep.csv": ("sep=;\n" + SEMICOLONS).encode("utf-8-sig"),
    "titles.csv": "Reviews\nExported,2024-05-01\n\n" + CLEAN,
    "padded-titles.csv": "Customer reviews;\n;\n" + SEMICOLONS,
    "empty-rows.csv": csv_of([[], HEADER, ["", ""], *ROWS[:2], [], [" "], *ROWS[2:], ["", ""]]),
    "trailing-separator.csv": csv_of([(*row, "") for row in [HEADER, *ROWS]]),
    "joined-files.csv": csv_of([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "no-extension": CLEAN,
    "lines.jsonl": JSON_LINES,
    "lines-with-gaps.jsonl": JSON_LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "lines-named.json": JSON_LINES,
    "lines-named.txt": JSON_LINES,
    "lines-of-arrays.jsonl": "\n".join(json.dumps(row) for row in [HEADER, *ROWS]),
    "array.json": json.dumps(RECORDS, indent=2),
    "powershell.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "nested.json": json.dumps([{"data": {"text": text}, "label": [label]} for text, label in ROWS]),
    "column-lists.json": json.dumps(BY_COLUMN),
    "pandas-columns.json": json.dumps({k: dict(enumerate(v)) for k, v in BY_COLUMN.items()}),
    "pandas-split.json": json.dumps({"columns": HEADER, "index": [0, 1, 2, 3], "data": ROWS}),
    "table.parquet": parquet_of(BY_COLUMN),
    "book.xlsx": xlsx_of([HEADER, *ROWS]),
    "titled.xlsx": xlsx_of([["Reviews"], [], [None, *HEADER], *[(None, *row) for row in ROWS]]),
    "misnamed-book.csv": xlsx_of([HEADER, *ROWS]),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "table.zip": zip_of({"data/reviews.csv": CLEAN, "README.md": "Read me", "__MACOSX/._x": "x"}),
    "book.zip": zip_of({"reviews.xlsx": xlsx_of([HEADER, *ROWS]), "~$reviews.xlsx": "lock"}),
    "table.tar.xz": tar_of({"reviews.parquet": parquet_of(BY_COLUMN)}, "w:xz"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_dataset(name):
    result = read(name, FORMS[name])
    assert result.rows == ROWS
    assert result.ids == ["1", "2", "3", "4"]
    assert result.summary.classes == {"negative": 2, "positive": 2}
    assert result.warnings == {}


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("gb18030", ["这个产品非常好用", "质量太差了，不推荐"]),
        ("cp1251", ["Отличный товар", "Очень плохое качество"]),
        ("cp932", ["とても良い商品です", "最悪でした"]),
        ("cp1252", ["it’s fine", "Größe passt"]),
        ("utf-8", ["Vuë Tâdö-Tiçvüdü", "fine"]),
        ("utf-8", ["👩‍💻 ✅", "¯\\_(ツ)_/¯"]),
    ],
)
def test_encodings(encoding, texts):
    rows = list(zip(texts, "ab", strict=True))
    assert read("t.csv", csv_of([HEADER, *rows]).encode(encoding)).rows == rows


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_into_a_file_decides_its_encoding(encoding):
    rows = [("plain words " * 100, "a")] * 300 + [("un café très agréable", "b")] * 9000
    assert read("t.csv", csv_of([HEADER, *rows]).encode(encoding)).rows[300:] == rows[300:]


LABELS = ["NA", "null", "007", "TRUE", "1", "5", "9", "None", "nan", "=1+1", "<script>"]


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet"])
def test_labels_and_ids_stay_the_strings_they_were(name):
    rows = [(label, "some words", label) for label in LABELS]
    data = {
        "t.csv": csv_of([("id", *HEADER), *rows]),
        "t.json": json.dumps([("id", *HEADER), *rows]),
        "t.parquet": parquet_of({"id": LABELS, "text": ["words"] * len(rows), "label": LABELS}),
    }[name]
    result = read(name, data)
    assert result.labels == result.ids == LABELS


def test_typed_workbook_cells_read_as_they_are_shown():
    values = [1, 5.0, 2.5, True, datetime.date(2024, 5, 1), "007", 8]
    book = workbook(Sheet=[HEADER, *[("one_x000D_\ntwo", value) for value in values]])
    book["Sheet"]["B8"].number_format = "000"
    result = read("t.xlsx", saved(book.save))
    assert result.labels == ["1", "5", "2.5", "TRUE", "2024-05-01", "007", "008"]
    assert result.texts[0] == "one\ntwo"


def test_typed_json_and_parquet_labels():
    lines = "".join(f'{{"text": "a b", "label": {v}}}\n' for v in ("1", "1.50", "true", "NaN"))
    assert read("t.jsonl", lines).labels == ["1", "1.50", "true", None]
    table = parquet_of({"text": ["a", "b", "c"], "label": [1.0, float("nan"), None]})
    assert read("t.parquet", table).labels == ["1", None, None]


def test_the_sheet_with_the_data_is_found():
    book = workbook(Notes=[["Collected in May"]], Data=[HEADER, (*ROWS[0], "a note"), *ROWS[1:]])
    result = read("t.xlsx", saved(book.save))
    assert result.rows == ROWS
    assert "'Notes'" in result.warnings["ignored_sheets"]


def test_a_json_field_that_first_appears_late_is_read():
    records = [{"text": "no label yet"}] * 1500 + [{"Text": "at last", "label": "x"}]
    assert read("t.json", json.dumps(records)).rows[-1] == ("at last", "x")


def test_a_text_longer_than_the_csv_module_allows_is_whole():
    text = "word, " * 40_000 + "end"
    assert read("t.csv", csv_of([HEADER, (text, "a")])).texts == [text]


def test_unquoted_tabs_keep_their_quotes():
    rows = [('"Great" they said', "a"), ('"never closed', "b"), ('a 5" screen', "a"), ('"x', "b")]
    data = "".join(f"{text}\t{label}\n" for text, label in [HEADER, *rows])
    assert read("t.tsv", data).rows == rows


def test_splits_and_several_files_are_pooled_in_order():
    files = {"train.csv": csv_of([HEADER, *ROWS[:2]]), "test.jsonl": json.dumps(RECORDS[2:])}
    extras = {"scores.csv": "id,score\n1,0.5\n2,0.7\n", "sample_submission.csv": "id,label\n1,a\n"}
    for result in (read_all(files), read("all.zip", zip_of(files | extras))):
        assert result.rows == ROWS
        assert result.ids == ["1", "2", "3", "4"]
        assert "train.csv; test.jsonl" in result.warnings["pooled_tables"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.csv", "", "t.csv is empty"),
        ("t.json", "[]", "t.json is empty"),
        ("t.csv", "text,label\n", "no usable text"),
        ("t.csv", "text,label\n,a\n", "no usable text. row 2 of t.csv"),
        ("t.csv", "text,label\nfine,a\nwell, no,b\n", "Row 3 of t.csv has 3 values for 2"),
        ("t.csv", 'text,label\nfine,a\n"cut, short', "Row 3 of t.csv opens a double quote"),
        ("t.csv", 'text,label\n"open,a\nnext,b\n"x, y",a\n', "Row 2 of t.csv opens a double"),
        ("t.jsonl", '{"text": "a"}\n{"text": oops}\n', "line 2 of t.jsonl"),
        ("t.json", '[{"text": "a"},\n{"text": "b"}', "line 2 of t.json"),
        ("t.csv", bytes(range(256)) * 4, "t.csv is not text"),
        (
            "t.csv",
            b"text\n" + "é é\n".encode() * 40_000 + b"\xe9\n",
            "not utf-8 throughout. Set encoding",
        ),
        ("t.parquet", parquet_of(BY_COLUMN)[:-20], "not a readable Parquet file"),
        ("t.xlsx", zip_of({"a.txt": "a"}), "not a readable xlsx workbook"),
        ("t.pdf", "%PDF-1.7 and so on", "t.pdf is not in a format"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_table_is_refused_by_name_and_row(name, data, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(name, data)
