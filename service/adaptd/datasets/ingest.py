"""An upload to a stored dataset. Nothing here knows whether it will be a source or a target."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from posixpath import basename, splitext

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.archives import Member, Unpacker, Upload
from adaptd.datasets.builder import Item, store_items
from adaptd.datasets.columns import Columns
from adaptd.datasets.files import LabelOf, document_items, image_items
from adaptd.datasets.folders import folder_labels, folder_of, split_word
from adaptd.datasets.kinds import TABLES, Kind
from adaptd.datasets.label_tables import TableLabels
from adaptd.datasets.summary import Warnings
from adaptd.datasets.tables import Reading, table_items
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Modality
from adaptd.schemas.datasets import DatasetSummary

__all__ = ["Columns", "DatasetSummary", "Upload", "ingest"]

_MAX_LABEL_TABLES = 50


def ingest(
    uploads: Sequence[Upload], folder: Path, columns: Columns, limits: DatasetLimits
) -> DatasetSummary:
    """Write the dataset's files in `folder`, or raise and leave none."""
    folder.mkdir(parents=True, exist_ok=True)
    reading = Reading(columns, limits)
    with ExitStack() as cleanup:
        members = Unpacker(folder, limits, reading.warnings, cleanup).unpack(uploads)
        if not members:
            names = ", ".join(upload.name for upload in uploads[:10]) or "The upload"
            raise InvalidInput(f"{names} holds no files with data.")
        modality, items = _choose_items(members, reading)
        counts = store_items(items, modality, folder, limits, reading.warnings)
    return DatasetSummary(
        modality=modality,
        size=counts.size,
        usable=counts.usable,
        labeled=bool(counts.classes),
        classes=counts.classes,
        warnings=reading.warnings.collect(),
        columns=reading.choice,
    )


def _choose_items(members: list[Member], reading: Reading) -> tuple[Modality, Iterator[Item]]:
    """The items are whichever the upload has most of: images, text files or tables."""
    images = [member for member in members if member.kind is Kind.IMAGE]
    others = _without_sidecars(
        [member for member in members if member.kind is not Kind.IMAGE], images
    )
    tables = [member for member in others if member.kind in TABLES]
    texts = [member for member in others if member.kind is Kind.TEXT]
    if [member.kind for member in members] == [Kind.OTHER]:
        texts = members
    if tables and reading.columns.text:
        images = texts = []

    if images and len(images) >= len(texts):
        label_of, lists = _labels(images, tables + texts, reading)
        if lists or len(images) > len(tables):
            _note_ignored(members, images + lists, reading.warnings)
            return "image", image_items(images, label_of, reading)
    if len(texts) > max(1, len(tables)) and not _are_split_files(texts):
        label_of, lists = _labels(texts, tables, reading)
        if lists or not tables or len(texts) > 3:
            _note_ignored(members, texts + lists, reading.warnings)
            return "text", document_items(texts, label_of, reading)
    if not tables and not texts:
        raise InvalidInput(
            f"{members[0].path} is not in a format that adaptd reads. Upload CSV, TSV, JSON, "
            "JSON Lines, Parquet, xlsx, text or image files, alone or in a zip or tar archive."
        )
    _note_ignored(members, tables or texts, reading.warnings)
    return "text", table_items(tables or texts, reading)


def _without_sidecars(others: list[Member], images: list[Member]) -> list[Member]:
    """A caption or metadata file named after an image says nothing about the upload's kind."""
    unclaimed = {splitext(member.path)[0] for member in others}
    for image in images:
        unclaimed -= {image.path, splitext(image.path)[0]}
    return [member for member in others if splitext(member.path)[0] in unclaimed]


def _are_split_files(texts: list[Member]) -> bool:
    """train.txt beside test.txt are two lists of texts, not two texts."""
    names = {splitext(basename(text.path))[0].lower() for text in texts}
    return len(names) == len(texts) and all(split_word(name) == name for name in names)


def _labels(
    files: list[Member], tables: list[Member], reading: Reading
) -> tuple[LabelOf, list[Member]]:
    """Labels from the tables that name the files, else from folders; and those tables."""
    if len(files) > reading.limits.max_items:
        raise reading.limits.exceeded("max_items", f"The upload has {len(files):,} items")
    about_folders = Warnings()
    by_folder = folder_labels((file.path for file in files), about_folders)
    lists = []
    if tables:
        listed = TableLabels(files, reading)
        # Class folders are surer than a column that only looks like labels.
        may_guess = not any(by_folder.values())
        largest = sorted(tables, key=lambda table: -table.size)[:_MAX_LABEL_TABLES]
        lists = [table for table in largest if listed.read(table, may_guess=may_guess)]
        if labels := listed.labels:
            return lambda file: labels.get(file, ""), lists
    if reading.columns.wants_no_label:
        return lambda file: "", lists
    if lists or not tables or len(files) > len(tables):
        reading.warnings.update(about_folders)
    return lambda file: by_folder[folder_of(file.path)], lists


def _note_ignored(members: list[Member], used: list[Member], warnings: Warnings) -> None:
    kept = set(used)
    for member in members:
        if member not in kept:
            warnings.add("ignored_files", member.path)
