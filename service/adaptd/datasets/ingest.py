"""An upload to a stored dataset. Nothing here knows whether it will be a source or a target."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from posixpath import basename, splitext

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.archives import Member, Unpacker, Upload
from adaptd.datasets.builder import Item, store_items
from adaptd.datasets.columns import Columns
from adaptd.datasets.encoding import codec_name
from adaptd.datasets.files import checked_images, document_items, image_items
from adaptd.datasets.folders import SPLITS, folder_of, mask_folders
from adaptd.datasets.kinds import HEAD_BYTES, TABLES, Kind, kind_of_content
from adaptd.datasets.label_tables import FileLabels
from adaptd.datasets.reading import Reading
from adaptd.datasets.tables import holds_images, table_items
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Modality
from adaptd.schemas.datasets import DatasetSummary

__all__ = ["Columns", "DatasetSummary", "Upload", "ingest"]

_FEW_FILES = 20
_LIST_BYTES = 65_536
_LIST_LINES = 5


def ingest(
    uploads: Sequence[Upload], folder: Path, columns: Columns, limits: DatasetLimits
) -> DatasetSummary:
    """Write the dataset's files in `folder`, or raise and leave none."""
    if columns.encoding:
        codec_name(columns.encoding)
    folder.mkdir(parents=True, exist_ok=True)
    reading = Reading(columns, limits, folder)
    with ExitStack() as cleanup:
        members = Unpacker(reading, cleanup).unpack(uploads)
        if not members:
            names = ", ".join(upload.name for upload in uploads[:10]) or "The upload"
            raise InvalidInput(f"{names} holds no files with data.")
        modality, items = _choose_items(members, reading)
        counts = store_items(items, modality, folder, reading)
    table, encoding = reading.table, reading.settle_encoding()
    return DatasetSummary(
        modality=modality,
        size=counts.size,
        usable=counts.usable,
        labeled=bool(counts.classes),
        classes=counts.classes,
        warnings=reading.warnings.collect(),
        columns=reading.choice,
        available_columns=[name[:1000] for name in table.columns] if table else [],
        encoding=encoding,
        sheet=table.sheet if table else None,
        sheets=table.sheets if table else [],
    )


def _choose_items(members: list[Member], reading: Reading) -> tuple[Modality, Iterator[Item]]:
    """The items are whichever the upload has most of: images, text files or tables."""
    images, texts, tables = _by_kind(members)
    if tables and reading.columns.text:
        images = texts = []
    elif pictured := [table for table in tables if holds_images(table, reading)]:
        _note_ignored(members, pictured, reading)
        return "image", checked_images(table_items(pictured, "image", reading), reading)

    if images and len(images) >= len(texts):
        labels = FileLabels(images, tables + texts, reading)
        if labels.tables or len(images) > len(tables):
            labels.report()
            _note_ignored(members, images + labels.tables, reading)
            return "image", image_items(images, labels.of, reading)
    if len(texts) > max(1, len(tables)) and not _are_split_files(texts):
        labels = FileLabels(texts, tables, reading)
        if labels.tables or not tables or len(texts) > 3:
            if not any(map(labels.of, texts)) and not reading.columns.wants_no_label:
                _refuse_lists_of_lines(texts)
            labels.report()
            _note_ignored(members, texts + labels.tables, reading)
            return "text", document_items(texts, labels.of, reading)
    if not tables and not texts:
        raise InvalidInput(
            f"{members[0].path} is not in a format that adaptd reads. Upload CSV, TSV, JSON, "
            "JSON Lines, Parquet, xlsx, text or image files, alone or in a zip or tar archive."
        )
    _note_ignored(members, tables or texts, reading)
    return "text", table_items(tables or texts, "text", reading)


def _by_kind(members: list[Member]) -> tuple[list[Member], list[Member], list[Member]]:
    """The images, the text files and the tables."""
    if [member.kind for member in members] == [Kind.OTHER]:
        return [], members, []
    images = [member for member in members if member.kind is Kind.IMAGE]
    others = _without_sidecars([each for each in members if each.kind is not Kind.IMAGE], images)
    masks = mask_folders(image.path for image in images)
    texts = [member for member in others if member.kind is Kind.TEXT]
    for text in texts if len(texts) <= _FEW_FILES else ():
        if kind_of_content(text.read(HEAD_BYTES), text.path) is Kind.DELIMITED:
            text.kind = Kind.DELIMITED  # fastText
    return (
        [image for image in images if folder_of(image.path) not in masks],
        [text for text in texts if text.kind is Kind.TEXT],
        [member for member in others if member.kind in TABLES],
    )


def _without_sidecars(others: list[Member], images: list[Member]) -> list[Member]:
    """A caption or metadata file named after an image says nothing about the upload's kind."""
    unclaimed = {splitext(member.path)[0] for member in others}
    for image in images:
        unclaimed -= {image.path, splitext(image.path)[0]}
    return [member for member in others if splitext(member.path)[0] in unclaimed]


def _are_split_files(texts: list[Member]) -> bool:
    """train.txt beside test.txt are two lists of texts, not two texts."""
    names = {splitext(basename(text.path))[0].lower() for text in texts}
    return len(names) == len(texts) and names <= SPLITS


def _refuse_lists_of_lines(texts: list[Member]) -> None:
    """good.txt beside bad.txt may be two texts, or two classes with a text on each line."""
    if len(texts) > _FEW_FILES or any(re.search(r"\d", basename(text.path)) for text in texts):
        return
    for text in texts:
        lines = text.read(_LIST_BYTES).strip().splitlines()
        if len(lines) < _LIST_LINES or not all(lines):  # Documents have paragraphs.
            return
    raise InvalidInput(
        f"{texts[0].path} and the files beside it could each be one text, or a class with a text "
        "on each line. For a text on each line, save them as one CSV file with the columns text "
        "and label. For one text in each file, set label_column to none."
    )


def _note_ignored(members: list[Member], used: list[Member], reading: Reading) -> None:
    kept = set(used)
    for member in members:
        if member not in kept:
            reading.warnings.add("ignored_files", member.path)
