"""What kind of file a name, or a file's first bytes, stand for."""

import re
from enum import Enum, auto
from posixpath import splitext

HEAD_BYTES = 512


class Kind(Enum):
    IMAGE = auto()
    TEXT = auto()  # One text, a text per line, or a table: the files around it decide.
    DELIMITED = auto()
    JSON = auto()
    PARQUET = auto()
    WORKBOOK = auto()
    ZIP = auto()
    TAR = auto()
    GZIP = auto()
    BZIP2 = auto()
    XZ = auto()
    FOREIGN = auto()  # A known format that is not read.
    OTHER = auto()


TABLES = {Kind.DELIMITED, Kind.JSON, Kind.PARQUET, Kind.WORKBOOK}

_SUFFIXES = {
    f".{suffix}": kind
    for kind, suffixes in {
        Kind.IMAGE: "jpg jpeg jpe jfif png webp bmp gif tif tiff ppm pgm pbm pnm avif heic heif",
        Kind.TEXT: "txt text md",
        Kind.DELIMITED: "csv tsv tab psv",
        Kind.JSON: "json jsonl ndjson",
        Kind.PARQUET: "parquet",
        Kind.WORKBOOK: "xlsx xlsm",
        Kind.ZIP: "zip",
    }.items()
    for suffix in suffixes.split()
}
_SIGNATURES = {
    kind: re.compile(pattern, re.DOTALL)
    for kind, pattern in {
        Kind.TAR: rb".{257}ustar(\x00|  \x00)",
        Kind.IMAGE: rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\x00{4}"
        rb"|....ftyp(avif|heic|heix|mif1)",
        Kind.ZIP: rb"PK\x03\x04|PK\x05\x06",
        Kind.GZIP: rb"\x1f\x8b",
        Kind.BZIP2: rb"BZh\d1AY&SY",
        Kind.XZ: rb"\xfd7zXZ",
        Kind.PARQUET: rb"PAR1\x15",
        Kind.DELIMITED: rb"(\xef\xbb\xbf)?\s*__label__",  # fastText, whatever its name.
        # PDF, old Office files, RAR, 7-Zip and Zstandard.
        Kind.FOREIGN: rb"%PDF-|\xd0\xcf\x11\xe0|Rar!\x1a|7z\xbc\xaf|\x28\xb5\x2f\xfd",
    }.items()
}
_ZIPPED_DOCUMENTS = {".docx", ".pptx", ".ods", ".odt", ".xlsb", ".numbers", ".npz", ".pt", ".pth"}
_CLUTTER = re.compile(
    r"(^|/)(\.|~\$|(__MACOSX|__pycache__|@eaDir|\$RECYCLE\.BIN)/"
    r"|((eh)?thumbs\.db|desktop\.ini|icon"
    r"|((sample|example)[ _-]?submission|submission[ _-]?(sample|example|template|format))\.csv"
    r"|(dataset[_-](infos?|dict|metadata))\.json"
    r"|(read[ _-]?me|licen[cs]e)(|(\.\w+)?\.(txt|md|rst)))$)",
    re.IGNORECASE,
)


def is_clutter(path: str) -> bool:
    """Whether a system, a tool or a publisher put this file beside the data."""
    return _CLUTTER.search(path) is not None


def _suffix_of(path: str) -> str:
    return splitext(path)[1].lower()


def kind_of_name(path: str) -> Kind:
    return _SUFFIXES.get(_suffix_of(path), Kind.OTHER)


def kind_of_content(head: bytes, path: str) -> Kind:
    """A signature outranks the name, which speaks only for formats that have none."""
    named, suffix = kind_of_name(path), _suffix_of(path)
    signed = next((kind for kind, pattern in _SIGNATURES.items() if pattern.match(head)), None)
    if signed is Kind.ZIP:
        if suffix in _ZIPPED_DOCUMENTS:
            return Kind.FOREIGN
        if named is Kind.WORKBOOK or re.match(
            rb"\[Content_Types\]|_rels/|docProps/|xl/", head[30:]
        ):
            return Kind.WORKBOOK
    if signed:
        return signed
    if named is Kind.OTHER and not suffix[1:].strip("0123456789"):
        return Kind.TEXT
    return named
