import csv
import io

import pytest

from adaptd.schemas.predictions_csv import csv_lines


def written(value):
    (row,) = csv.DictReader(
        io.StringIO("".join(csv_lines([(value, value, 0.5, False)])), newline="")
    )
    assert row["id"] == row["label"]
    return row["label"]


@pytest.mark.parametrize(
    "value", ["-1", "+1", "-0.5", "-1e3", "-", "++", "007", "a=b", 'say "hi", ok', "a\nb", "猫"]
)
def test_ordinary_values_come_back_as_given(value):
    assert written(value) == value


@pytest.mark.parametrize(
    "value", ["=1+1", "=", "+A1", "-1+1", "-2+3+cmd|' /C calc'!A0", "@SUM(1)", " =1", "\t1", "＝1"]
)
def test_formulas_stay_text(value):
    assert written(value) == f"'{value}"


def test_long_texts_are_sent_in_bounded_chunks():
    rows = [(str(number), "x" * 100_000) for number in range(20)]
    chunks = list(csv_lines(rows, ["id", "text"]))
    assert max(map(len, chunks)) < 400_000
    assert "".join(chunks).split() == ["id,text", *map(",".join, rows)]
