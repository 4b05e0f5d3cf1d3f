"""Seeded properties: what is written is what is read, and damage is an error of ours."""

import contextlib
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from adaptd.datasets.images import decode_image
from adaptd.datasets.spellings import label_key
from adaptd.datasets.text import clean_text
from adaptd.errors import InvalidInput, LimitExceeded
from tests.datasets.making import (
    csv_of,
    parquet_of,
    picture,
    pictures,
    read,
    tar_of,
    xlsx_of,
    zip_of,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

AWKWARD = st.sampled_from([*"\",;|\t\n' \\{}[]#=", "text", "label", "é", "猫", "😀", "NA"])
TEXTS = st.lists(AWKWARD | st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=12).map(
    "".join
)
ROWS = st.lists(
    st.tuples(TEXTS.filter(clean_text), st.sampled_from(["a", "b, c", '"d"', "007", "null"])),
    min_size=1,
    max_size=8,
)


def cleaned(rows):
    return [(clean_text(text), label) for text, label in rows]


@seeded
@given(
    ROWS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_delimited_round_trip(rows, delimiter, line_end, encoding):
    data = csv_of([("text", "label"), *rows], delimiter=delimiter, lineterminator=line_end)
    result = read("t.csv", data.encode(encoding))
    # A text with a tab on each of its lines cannot be told from rows between two stray quotes.
    assume(delimiter != "\t" or "stray_quotes" not in result.warnings)
    assert result.rows == cleaned(rows)


@seeded
@given(ROWS, st.booleans(), st.booleans(), st.integers(0, 200))
def test_json_round_trip_wherever_the_buffer_ends(rows, as_lines, escaped, shift):
    records = [json.dumps({"text": t, "label": label}, ensure_ascii=escaped) for t, label in rows]
    data = "\n".join(records) if as_lines else f"[{','.join(records)}]"
    assert read("t.json", " " * (65_536 - shift) + data).rows == cleaned(rows)


@seeded
@given(ROWS)
def test_parquet_round_trip(rows):
    texts, labels = zip(*rows, strict=True)
    assert read("t.parquet", parquet_of({"text": texts, "label": labels})).rows == cleaned(rows)


@seeded
@given(st.lists(st.sampled_from(["", "1", "2", "a", "a#2", "a#3", " a"]), min_size=1, max_size=12))
def test_ids_are_unique_and_no_row_moves(ids):
    rows = [(item_id, f"row {number}") for number, item_id in enumerate(ids)]
    result = read("t.csv", csv_of([("id", "text"), *rows]))
    assert len(set(result.ids)) == len(ids)
    assert result.texts == [text for _, text in rows]


@seeded
@given(st.permutations(["Spam", "spam", "SPAM", "SPAM", "spam ", "Ham", "ham"]))
def test_class_names_do_not_depend_on_row_order(labels):
    data = csv_of([("text", "label"), *(("words", label) for label in labels)])
    assert read("t.csv", data).summary.classes == {"ham": 2, "spam": 5}


@seeded
@given(st.text(st.characters(exclude_categories=[]) | st.sampled_from("\r\n\x00\x1b[m\u0301")))
def test_cleaning_is_storable_and_settled(text):
    once = clean_text(text)
    assert clean_text(once.encode().decode()) == once
    assert label_key(once) == label_key(text)


TABLE = [("id", "text", "label"), (1, "one, two", "a"), (2, "three", "b")]
FILES = pictures("a/1.png", "b/1.png") | {"l.csv": "file,label\na/1.png,x\n"}
SOUND = {
    "t.csv": csv_of(TABLE).encode(),
    "t.json": json.dumps([dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]).encode(),
    "t.parquet": parquet_of({"text": ["one", "two"], "label": [1, 2]}),
    "t.xlsx": xlsx_of(TABLE),
    "t.zip": zip_of(FILES),
    "t.tar": tar_of(FILES)[:3584],
    "t.tgz": tar_of(FILES, "w:gz"),
}
EDITS = st.lists(st.tuples(st.integers(0, 9999), st.binary(max_size=2)), min_size=1, max_size=3)


def damaged(data, edits):
    data = bytearray(data)
    for place, patch in edits:
        start = place % len(data)
        data[start : start + max(1, len(patch))] = patch
    return bytes(data)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SOUND)
@seeded
@given(EDITS)
def test_a_damaged_file_is_read_consistently_or_refused(name, edits):
    with contextlib.suppress(InvalidInput, LimitExceeded):
        result = read(name, damaged(SOUND[name], edits))
        assert result.summary.size == len(set(result.ids)) == len(result.labels)
        assert sum(result.summary.classes.values()) == sum(map(bool, result.labels))
        assert json.loads(result.summary.model_dump_json())["usable"] > 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@seeded
@given(st.sampled_from(["JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF"]), EDITS)
def test_an_image_that_was_accepted_decodes(format, edits):
    files = {"good.png": picture(), "other.png": damaged(picture(9, format), edits)}
    with contextlib.suppress(LimitExceeded):
        for content in filter(None, read("t.zip", zip_of(files), {"max_pixels": 10_000}).contents):
            assert decode_image(content, at_least=4).mode == "RGB"
