"""Finding the header, the text, the label and the id."""

import json

import pytest

from adaptd.errors import InvalidInput
from tests.datasets.making import csv_of, parquet_of, read, xlsx_of

TEXTS = ["Loved it, would buy again", "Broke in a week", "Does the job well", "Far too loud, sadly"]
LABELS = ["good", "bad", "good", "bad"]
ROWS = list(zip(TEXTS, LABELS, strict=True))


def table(**columns):
    return csv_of([list(columns), *zip(*columns.values(), strict=True)])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (" Text", " Label"),
        ("review", "sentiment"),
        ("reviewText", "Category"),
        ("comment_text", "class_name"),
        ("data.text", "sentiment"),
        ("Bewertung", "Stimmung"),
        ("0", "1"),
    ],
)
def test_one_sensible_reading_is_found_and_shown(text, label):
    result = read("t.csv", table(**{text: TEXTS, label: LABELS}))
    assert result.rows == ROWS
    choice = result.summary.columns
    assert (choice.text, choice.label, choice.id) == (text.strip(), label.strip(), None)


def test_extra_columns_are_left_alone():
    data = table(
        **{"": "0123"},
        user_id="aabb",
        review_id="wxyz",
        email=["a@example.org"] * 4,
        date=["2024-05-01"] * 4,
        sentiment=LABELS,
        review=TEXTS,
        rating="5151",
    )
    result = read("t.csv", data)
    assert (result.rows, result.ids) == (ROWS, list("wxyz"))


def test_spaces_after_commas():
    result = read("t.csv", 'Label, Text\ngood, "Loved it, truly"\nbad, Broke\n')
    assert result.rows == [("Loved it, truly", "good"), ("Broke", "bad")]


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"title": TEXTS, "body": TEXTS, "label": LABELS}, "text_column"),
        ({"alpha": TEXTS, "beta": TEXTS, "label": LABELS}, "text_column"),
        ({"text": TEXTS, "topic": LABELS, "sentiment": LABELS}, "label_column"),
        ({"alpha": TEXTS, "beta": LABELS, "gamma": LABELS}, "label_column"),
        ({"id": "1234", "label": LABELS}, "text_column"),
    ],
)
def test_two_readings_or_none_are_refused_with_the_columns_and_the_option(columns, option):
    with pytest.raises(InvalidInput, match=f"Set {option}") as refusal:
        read("t.csv", table(**columns))
    assert ", ".join(map(repr, columns)) in refusal.value.detail


def test_options_settle_it_by_name_or_position():
    data = "Survey of May\n" + table(alpha=TEXTS[::-1], beta=TEXTS, gamma=LABELS, key="wxyz")
    result = read("t.csv", data, text=" BETA", label="3", id="key")
    assert (result.rows, result.ids) == (ROWS, list("wxyz"))
    with pytest.raises(InvalidInput, match=r"'delta'.*Its columns are 'alpha', 'beta'"):
        read("t.csv", data, text="beta", label="delta")


def test_none_turns_off_the_label_and_the_id():
    result = read("t.csv", table(id="wxyz", text=TEXTS, label=LABELS), label="none", id="none")
    assert (result.labels, result.ids) == ([None] * 4, list("1234"))


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
@pytest.mark.parametrize("label_first", [True, False])
def test_a_headerless_table_loses_no_row(delimiter, label_first):
    rows = [("Nice review", "comment"), ("I agree with it", "comment"), *ROWS]
    data = csv_of([row[::-1] if label_first else row for row in rows], delimiter=delimiter)
    result = read("t.csv", data)
    assert result.rows == rows
    assert result.summary.columns.text == ("2" if label_first else "1")
    assert {"no_header", "guessed_label"} == set(result.warnings)


UNLABELLED = {
    "column.csv": table(text=TEXTS),
    "unquoted-commas.csv": "\n".join(["text", *TEXTS]),
    "commented.csv": "# Exported in May\n" + table(text=TEXTS),
    "titled-name.csv": table(**{"Review Text": TEXTS}),
    "pandas-index.csv": table(**{"": "0123"}, text=TEXTS),
    "no-header.csv": csv_of([[text] for text in TEXTS]),
    "no-header-unquoted.csv": "\n".join(TEXTS),
    "empty-labels.csv": table(text=TEXTS, label=[""] * 4),
    "constant-column.csv": table(text=TEXTS, origin=["web"] * 4),
    "extra-columns.csv": table(text=TEXTS, shop="aabb", country="xyxy"),
    "lines.txt": "\r\n".join(TEXTS) + "\r\n\r\n",
    "strings.json": json.dumps(TEXTS),
    "strings.jsonl": "\n".join(map(json.dumps, TEXTS)),
    "column.xlsx": xlsx_of([["Feedback"], *[[text] for text in TEXTS]]),
}


@pytest.mark.parametrize("name", UNLABELLED)
def test_a_target_needs_no_labels(name):
    result = read(name, UNLABELLED[name])
    assert result.rows == [(text, None) for text in TEXTS]
    assert (result.summary.labeled, result.summary.classes) == (False, {})
    assert "missing_label" not in result.warnings


@pytest.mark.parametrize(
    "lines",
    [
        ["first text", "second text", "third text"],
        ["Nice post", "Message", "text"],
        ["Yes, it works", "No, it does not", "Well, maybe", "Oh, dear"],
        ["Quick", "Fast shipping, great description", "Slow", "wrong title, wrong category", "Ok"],
        ['"Quoted" at the start', '"and left open', 'or "whole"', '"all of it"'],
        ["[1] is a citation", "{braces} too"],
    ],
)
def test_plain_lines_are_never_split_or_taken_for_a_header(lines):
    assert read("t.txt", "\n".join(lines)).texts == lines


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.csv", "id,text\nx,one\ny,\nz,three\n"),
        ("t.csv", 'text\none\n""\nthree\n'),
        ("t.jsonl", '{"text": "one"}\n{}\n{"text": "three"}\n'),
        ("t.json", '["one", null, "three"]'),
        ("t.parquet", parquet_of({"text": ["one", None, "three"]})),
        ("t.xlsx", xlsx_of([["id", "text"], [1, "one"], [2, " "], [3, "three"]])),
    ],
    ids=range(6),
)
def test_a_row_with_no_text_keeps_its_place(name, data):
    result = read(name, data)
    assert result.texts == ["one", None, "three"]
    assert (result.summary.size, result.summary.usable) == (3, 2)
    assert set(result.warnings) == {"missing_text"}


def test_a_blank_line_in_a_lone_column_is_reported():
    result = read("t.csv", "text\none\n\nthree\n\n")
    assert result.texts == ["one", "three"]
    assert "row 4" in result.warnings["blank_rows"]


def test_rows_without_label_or_text_are_counted_with_their_numbers():
    result = read("t.csv", 'text,label\n"two\nlines",a\nno label,\n,b\n\nshort row\nlast,a\n')
    assert result.summary.classes == {"a": 2}
    assert result.labels == ["a", None, None, None, "a"]
    assert result.warnings["missing_label"].endswith("(2): row 3 of t.csv; row 6 of t.csv")
    assert result.warnings["missing_text"].endswith("(1): row 4 of t.csv")


def test_a_warning_stays_short_however_many_rows_it_is_about():
    message = read("t.csv", "text,label\nfine,a\n" + "no label,\n" * 2000).warnings["missing_label"]
    assert "(2,000)" in message
    assert message.endswith("row 12 of t.csv; and 1,990 more")


def test_spellings_merge_under_the_commonest():
    labels = ["Spam", "spam", "spam ", "Cafe\u0301", "Café", "not  spam", "not spam"]
    result = read("t.csv", table(text=["some words"] * 7, label=labels))
    assert result.summary.classes == {"Café": 2, "not spam": 2, "spam": 3}
    assert "'Spam', 'spam', 'spam ' as 'spam'" in result.warnings["merged_labels"]


def test_a_single_class_is_stored_as_it_is():
    assert read("t.csv", table(text=TEXTS, label="aaaa")).summary.classes == {"a": 4}


def test_ids_are_made_unique():
    result = read("t.csv", table(id=["a", "a#2", "a", "", "4"], text=["some words"] * 5))
    assert result.ids == ["a", "a#2", "a#3", "4", "4#2"]
    assert set(result.warnings) == {"duplicate_id", "missing_id"}
