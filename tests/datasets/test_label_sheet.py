import csv
import io

import openpyxl
import pytest

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.archives import Upload
from adaptd.datasets.label_sheet import SheetReader, sheet_lines
from adaptd.errors import InvalidInput

LABELS = {"007": "01", "7": "-1", "=a": "=b", "3-4": "café", "1e5": "A", "x y": "a", "'q": "a"}
IDS = [*LABELS, "unlabelled"]
SHEET = "".join(
    sheet_lines((item, LABELS.get(item), 'one, "two"\n=3', at) for at, item in enumerate(IDS))
)


@pytest.fixture
def read(tmp_path):
    def labels(content, name="labels.csv"):
        upload = Upload(name, io.BytesIO(content))
        return SheetReader(IDS, set(LABELS.values())).read(upload, None, tmp_path, DatasetLimits())

    return labels


def as_a_spreadsheet_keeps_it():
    rewritten = {"007": 7, "01": 1, "3-4": "04-Mar", "1e5": "1.00E+05", "'=a": "=a"}
    header, *rows = csv.reader(io.StringIO(SHEET.removeprefix("\ufeff"), newline=""))
    return [header, *([rewritten.get(cell, cell) for cell in row] for row in reversed(rows))]


def test_an_export_is_read_back(read):
    assert read(SHEET.encode()) == LABELS


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16")])
def test_a_sorted_sheet_with_rewritten_cells_is_read_back(read, delimiter, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(as_a_spreadsheet_keeps_it())
    assert read(text.getvalue().encode(encoding)) == LABELS


def test_a_workbook_is_read(read):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in as_a_spreadsheet_keeps_it():
        workbook.active.append(row)
    for row in workbook.active.iter_rows():
        for cell in row:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    workbook.save(file)
    assert read(file.getvalue(), "labels.xlsx") == LABELS


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("id,label\nx y,a\nabsent,a\n", "Row 3 .* no item 'absent'"),
        ("id,label,adaptd_index\n8,a,1\n", "no item '8' at adaptd_index 1"),
        ("id,label,adaptd_index\n7,a,99\n", "no item '7' at adaptd_index 99"),
        ("id,label\n7,a\n7,A\n", "Row 3 .* an earlier row"),
        ("item,class\n7,a\n", "id"),
    ],
)
def test_a_wrong_sheet_is_refused(read, content, words):
    with pytest.raises(InvalidInput, match=words):
        read(content.encode())
