"""Each limit holds exactly, and oversized input is refused within a cap on memory and time."""

import gzip
import io
import json
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

from adaptd.errors import LimitExceeded
from tests.datasets.making import (
    parquet_of,
    picture,
    pictures,
    read,
    saved,
    tar_of,
    workbook,
    xlsx_of,
    zip_of,
)

MIB = 1024**2
CSV = "text,label\none,a\ntwo,b\nthree,c\n"
IMAGES = pictures("a/1.png", "b/1.png", "c/1.png")
BOOK = xlsx_of([["text"], ["one"]])


def unpacked_size(data):
    return sum(info.file_size for info in zipfile.ZipFile(io.BytesIO(data)).filelist)


@pytest.mark.parametrize(
    ("setting", "needed", "name", "data"),
    [
        ("max_items", 3, "t.csv", CSV),
        ("max_items", 3, "t.json", '["a", "b", "c"]'),
        ("max_items", 3, "t.parquet", parquet_of({"text": list("abc")})),
        ("max_items", 3, "t.zip", zip_of(IMAGES)),
        ("max_classes", 3, "t.csv", CSV),
        ("max_classes", 3, "t.zip", zip_of(IMAGES)),
        ("max_text_chars", 5, "t.csv", CSV),
        ("max_text_chars", 5, "t.zip", zip_of({"a/1.txt": "ééééé", "b/1.txt": "two"})),
        ("max_json_depth", 3, "t.jsonl", '{"text": "a", "x": [[1]]}\n{"text": "b"}'),
        ("max_archive_members", 3, "t.zip", zip_of(IMAGES)),
        ("max_archive_members", 3, "t.tar", tar_of(IMAGES)),
        ("max_archive_members", 4, "t.zip", zip_of({"inner.zip": zip_of(IMAGES)})),
        ("max_unpacked_bytes", sum(map(len, IMAGES.values())), "t.zip", zip_of(IMAGES)),
        ("max_unpacked_bytes", len(CSV), "t.csv.gz", gzip.compress(CSV.encode())),
        ("max_image_bytes", len(picture()), "t.png", picture()),
        ("max_pixels", 64, "t.zip", zip_of(IMAGES)),
        ("max_workbook_bytes", unpacked_size(BOOK), "t.xlsx", BOOK),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_limit_admits_its_value_and_refuses_one_more(setting, needed, name, data):
    assert read(name, data, {setting: needed}).summary.usable
    with pytest.raises(LimitExceeded, match=rf"{needed - 1:,} \(ADAPTD_{setting.upper()}\)"):
        read(name, data, {setting: needed - 1})


def test_blank_rows_cannot_go_on_for_ever():
    with pytest.raises(LimitExceeded, match="ADAPTD_MAX_ITEMS"):
        read("t.csv", CSV + "\n" * 5000, {"max_items": 3})


def deflated_zeros(mebibytes):
    """A raw Deflate stream of any size, without the time that it takes to compress one."""
    packer = zlib.compressobj(wbits=-15)
    return (
        packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    ) * mebibytes + packer.flush()


def zip_bomb(name, declared):
    data = bytearray(zip_of({name: deflated_zeros(1024)}, zipfile.ZIP_STORED))
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, entry + 24, declared)
    return data


def zip_of_many(count):
    """Its end record claims one entry."""
    data = zip_of({"a": ""})
    entry, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    directory, tail = data[entry:end] * count, bytearray(data[end:])
    struct.pack_into("<I", tail, 12, len(directory))
    return data[:entry] + directory + tail


def png_claiming(side):
    header = b"IHDR" + struct.pack(">II", side, side) + picture()[24:29]
    return picture()[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture()[33:]


def tar_with_long_name():
    info = tarfile.TarInfo("name")
    info.type, info.size = tarfile.GNUTYPE_LONGNAME, 4096 * MIB
    return info.tobuf(tarfile.GNU_FORMAT) + bytes(1024)


def sheet_with_a_far_cell():
    book = workbook(Sheet=[["text", "label"], ["one", "a"]])
    book["Sheet"]["XFD50000"] = "stray"
    return saved(book.save)


CASES = {
    "bomb.zip": (lambda: zip_bomb("a/1.csv", 1024 * MIB), "ADAPTD_MAX_UNPACK_RATIO"),
    "lying-bomb.zip": (lambda: zip_bomb("a/1.png", 100), "a/1.png is damaged"),
    "bomb.csv.gz": (lambda: gzip.compress(bytes(MIB)) * 1024, "ADAPTD_MAX_UNPACK_RATIO"),
    "members.zip": (lambda: zip_of_many(600_000), "ADAPTD_MAX_ARCHIVE_MEMBERS"),
    "long-name.tar": (tar_with_long_name, "header is too long"),
    "pixels.png": (lambda: png_claiming(60_000), "ADAPTD_MAX_PIXELS"),
    "deep.json": (lambda: b"[" * MIB, "ADAPTD_MAX_JSON_DEPTH"),
    "one-string.json": (lambda: b'["' + b"word " * (4 * MIB), "ADAPTD_MAX_TEXT_CHARS"),
    "one-line.csv": (lambda: b"text\n" + b"word " * (4 * MIB), "ADAPTD_MAX_TEXT_CHARS"),
    "open-quote.csv": (lambda: b'text,label\n"' + (b"word " * 200 + b"\n") * 20_000, "Row 2"),
    "wide.csv": (lambda: b"text,label\n" + b"," * (2 * MIB), "columns"),
    "classes.csv": (
        lambda: b"text,label\n" + b"".join(b"words,%d\n" % n for n in range(100_000)),
        "ADAPTD_MAX_CLASSES",
    ),
    "far-cell.xlsx": (sheet_with_a_far_cell, "stored 1"),
    # Larger than the cap, so they fit only if they are streamed.
    "large.jsonl": (lambda: (b'{"text": "%s"}\n' % (b"word " * 20_000)) * 1100, "stored 1100"),
    "large.tar": (
        lambda: tar_of(
            dict.fromkeys(map("{}.bmp".format, range(150)), picture(0, "BMP", (512, 512)))
        ),
        "stored 150",
    ),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    paths = [tmp_path_factory.getbasetemp() / name for name in CASES]
    for path in paths:
        path.write_bytes(CASES[path.name][0]())
    script = Path(__file__).with_name("capped.py")
    run = subprocess.run([sys.executable, script, *paths], capture_output=True, text=True)
    for path in paths:
        path.unlink()
    assert run.returncode == 0, run.stdout + run.stderr
    return dict(map(json.loads, run.stdout.splitlines()))


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's")
@pytest.mark.parametrize("name", CASES)
def test_under_a_cap_on_memory_and_time(outcomes, name):
    assert CASES[name][1] in outcomes[name]
