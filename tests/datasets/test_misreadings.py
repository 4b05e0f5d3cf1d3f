"""Tables that invite a wrong reading give the right one, or a refusal that names the cause."""

import json

import pytest

from adaptd.errors import InvalidInput
from tests.datasets.making import csv_of, read, read_all, saved, workbook, xlsx_of, zip_of

HEADER = ("text", "label")
ROWS = [(f"The {thing} {said}", label)
    for thing in ("kettle", "toaster", "whisk")
    for said, label in (("works well", "good"), ("broke in a week", "bad"))
]  # fmt: skip
STRAY = [*ROWS[:2], ('"Best ever', "bad"), *ROWS[2:4], ('It is only 6"', "bad"), *ROWS[4:]]


def unquoted(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


def test_two_stray_quotes_swallow_no_rows():
    result = read("t.tsv", unquoted([HEADER, *STRAY], "\t"))
    assert result.rows == STRAY
    assert "row 4" in result.warnings["stray_quotes"]
    with pytest.raises(InvalidInput, match=r"Row 4 of t\.csv opens a double quote"):
        read("t.csv", unquoted([HEADER, *STRAY], ","))


def test_a_quoted_text_with_a_comma_on_each_line_is_one_text():
    rows = [*ROWS, ("Hi, it is me\nWell, it broke\nBye", "bad")]
    assert read("t.csv", csv_of([HEADER, *rows])).rows == rows


@pytest.mark.parametrize("text", ['It says "safe" but no', 'A 5", sadly', 'Only 6"', 'C:\\ "x"'])
def test_quotes_escaped_with_backslashes(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    last = ("Ends in, a \\", "good")
    data = csv_of([HEADER, *ROWS]) + f'"{escaped}",bad\n' + csv_of([last])
    assert read("t.csv", data).rows == [*ROWS, (text, "bad"), last]


@pytest.mark.parametrize("header", [[(*HEADER, "notes")], []])
def test_an_unquoted_comma_is_refused_though_the_last_column_is_empty(header):
    data = csv_of([*header, *((*row, "") for row in ROWS)]) + "Nice, but loud,good,\n"
    with pytest.raises(InvalidInput, match=f"Row {7 + len(header)} of t.csv has 4 values for 3"):
        read("t.csv", data)


def test_a_separator_after_each_row_but_the_header():
    assert read("t.csv", csv_of([HEADER, *((*row, "") for row in ROWS)])).rows == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp949", "배송이 빠르고 품질도 아주 좋아요"),
        ("cp1253", "Το προϊόν χάλασε μέσα σε μία εβδομάδα"),
        ("cp1250", "Świetny czajnik, ale rączka pękła już po tygodniu"),
        ("mac-roman", "Très bonne bouilloire, livrée à l’heure, mais déçu"),
    ],
)
def test_the_encoding_is_found_and_shown(encoding, text):
    result = read("t.csv", csv_of([HEADER, *[(text, "a")] * 20]).encode(encoding))
    assert (result.texts[0], result.summary.encoding) == (text, encoding)


def test_the_encoding_option_overrides_detection():
    result = read("t.csv", "text\nTrès\n".encode("cp1252"), encoding="Windows-1250")
    assert (result.texts, result.summary.encoding) == (["Trčs"], "cp1250")
    for name, data in (("t.csv", "text\nTrès\n"), ("t.json", '[{"text": "Très"}]')):
        assert read(name, data.encode("utf-8-sig"), encoding="utf-8").texts == ["Très"]
    for encoding, cause in (("utf-8", "not utf-8"), ("klingon", "unknown"), ("zip", "unknown")):
        with pytest.raises(InvalidInput, match=cause):
            read("t.csv", b"text\nTr\xe8s\n", encoding=encoding)


def test_files_in_several_encodings_are_reported():
    russian = "text\nОчень плохое качество товара\n"
    result = read_all({"a.csv": russian, "b.csv": russian.encode("cp1251")})
    assert "cp1251 in b.csv" in result.warnings["mixed_encodings"]


def test_addresses_are_not_the_text_and_a_short_title_is_not_surely():
    rows = [(f"u{number}@example.org", *row) for number, row in enumerate(ROWS)]
    assert read("t.csv", csv_of([("Requester email", "Subject", "Category"), *rows])).rows == ROWS
    with pytest.raises(InvalidInput, match="Set text_column"):
        read("t.csv", csv_of([("Title", "Remarks", "label"), *(("Dr", *row) for row in ROWS)]))


@pytest.mark.parametrize("question", ["What did you think of what you bought?", "Tell us more."])
@pytest.mark.parametrize("label", ["Category", "Would you call it good, or would you not?"])
def test_a_form_s_questions_are_its_header(question, label):
    rows = [(f"1/{day}/2024 9:00:00 AM", *row) for day, row in enumerate(ROWS, 1)]
    assert read("t.csv", csv_of([("Timestamp", question, label), *rows])).rows == ROWS


@pytest.mark.parametrize("options", [{}, {"label": "target"}])
@pytest.mark.parametrize("other", ["keyword", "rating"])
def test_a_test_table_adds_no_classes(other, options):
    files = {
        "test.csv": csv_of([(other, "text"), *zip("xyxy", "abcd", strict=True)]),
        "train.csv": csv_of([(other, "text", "target"), *(("", *row) for row in ROWS)]),
    }
    assert read("t.zip", zip_of(files), **options).rows == [*((t, None) for t in "abcd"), *ROWS]


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv"])
def test_several_labels_are_not_a_class(name):
    rows = [("one", ["good", "bad"]), ("two", ["good"]), ("three", [])]
    lines = "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows)
    result = read(name, csv_of([HEADER, *rows]) if name == "t.csv" else lines)
    assert result.labels == [None, "good", None]
    assert f"(1): row {1 + (name == 't.csv')} of" in result.warnings["several_labels"]


def test_a_tiny_class_that_is_nearly_another_is_reported():
    result = read("t.csv", csv_of([HEADER, *ROWS * 2, ("A fine lid", "good.")]))
    assert "'good.' (1) is nearly 'good' (6)" in result.warnings["similar_classes"]


def test_exact_labels_keeps_case_apart():
    data = csv_of([HEADER, ("x", "A"), ("y", "a"), ("z", "a ")])
    assert read("t.csv", data).summary.classes == {"a": 3}
    assert read("t.csv", data, exact_labels=True).summary.classes == {"A": 1, "a": 2}


@pytest.mark.parametrize("write", [xlsx_of, csv_of])
def test_a_failed_formula_is_no_value(write):
    result = read("t", write([HEADER, ("A lid", "#N/A"), ("#NAME?", "good"), ("#1 pick", "#a")]))
    assert result.rows == [("A lid", None), (None, None), ("#1 pick", "#a")]


def test_a_merged_label_belongs_to_each_of_its_rows():
    rows = sorted(ROWS, key=lambda row: row[1])
    book = workbook(Sheet=[["Reviews"], HEADER, *rows, ["No label"]])
    for cells in ("A1:B1", "B3:B5", "B6:B8"):
        book["Sheet"].merge_cells(cells)
    assert read("t.xlsx", saved(book.save)).rows == [*rows, ("No label", None)]


def test_the_sheet_is_shown_and_can_be_chosen():
    data = saved(workbook(May=[HEADER, *ROWS[:2]], Empty=[], June=[HEADER, *ROWS[2:]]).save)
    summary = read("t.xlsx", data).summary
    assert (summary.sheet, summary.sheets) == ("May", ["May", "June"])
    for sheet in ("june", "2"):
        result = read("t.xlsx", data, sheet=sheet)
        assert (result.rows, result.summary.sheet, result.warnings) == (ROWS[2:], "June", {})
    with pytest.raises(InvalidInput, match="'May', 'June'"):
        read("t.xlsx", data, sheet="July")


def test_json_as_python_writes_it():
    records = [{"text": "cut \ud83d", "label": float("nan")}, {"text": "\ude00 off", "label": "a"}]
    assert read("t.json", json.dumps(records)).rows == [("cut", None), ("off", "a")]
