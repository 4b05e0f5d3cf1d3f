"""Files as people save them, and a way to read them back."""

import csv
import io
import json
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pyarrow
import pyarrow.parquet
from PIL import Image

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.ingest import Columns, DatasetSummary, Upload, ingest
from adaptd.datasets.stored import StoredDataset, read_labels


class Result(NamedTuple):
    summary: DatasetSummary
    ids: list
    contents: list  # None for an unusable item.
    labels: list

    @property
    def texts(self):
        return [content and content.decode() for content in self.contents]

    @property
    def rows(self):
        return list(zip(self.texts, self.labels, strict=True))

    @property
    def label_by_id(self):
        return dict(zip(self.ids, self.labels, strict=True))

    @property
    def warnings(self):
        return {warning.code: warning.message for warning in self.summary.warnings}


def read_all(files, limits=None, **columns):
    uploads = [Upload(name, io.BytesIO(as_bytes(data))) for name, data in files.items()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        summary = ingest(uploads, folder, Columns(**columns), DatasetLimits(**limits or {}))
        stored = StoredDataset(folder)
        contents = [digest and stored.content(i) for i, digest in enumerate(stored.digests)]
        return Result(summary, stored.ids, contents, read_labels(folder))


def read(name, data, limits=None, **columns):
    return read_all({name: data}, limits, **columns)


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def csv_of(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def saved(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def xlsx_of(rows):
    return saved(workbook(Sheet=rows).save)


def parquet_of(columns, **features):
    """`features` describe columns as Hugging Face datasets do."""
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    table = pyarrow.table(columns, metadata=metadata)
    return saved(lambda out: pyarrow.parquet.write_table(table, out))


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tar_of(files, mode="w"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(as_bytes(data))
            archive.addfile(info, io.BytesIO(as_bytes(data)))
    return out.getvalue()


def encoded(image, format="PNG", **options):
    return saved(lambda out: image.save(out, format, **options))


def picture(shade=0, format="PNG", size=(8, 8)):
    return encoded(Image.new("RGB", size, (shade, 100, 200)), format)


def pictures(*paths):
    return {path: picture(shade) for shade, path in enumerate(paths)}
