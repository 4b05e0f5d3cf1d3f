"""Parquet, with the images and class names that Hugging Face datasets keep in it.

pyarrow is imported on first use: most uploads do not need it.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import IO, Any

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.cells import naming_damage, shown
from adaptd.datasets.kinds import HEAD_BYTES, Kind, kind_of_content
from adaptd.datasets.spellings import keys_kept_apart
from adaptd.datasets.table import Images, Row, Table, check_width
from adaptd.datasets.text import single_line
from adaptd.errors import InvalidInput

_BINARY = ("binary", "large_binary")
_BATCH_ROWS = 64
_BATCH_IMAGES = 4
_ROWS_TO_FIND_AN_IMAGE = 16


def read_parquet(file: IO[bytes], name: str, limits: DatasetLimits) -> Table:
    import pyarrow.parquet

    with naming_damage(name, "Parquet file"):
        parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1024**2, pre_buffer=False)
        check_width(parquet.metadata.num_columns, name)
        # The fields of a struct are columns of their own: image.bytes, image.path.
        fields = [part for field in parquet.schema_arrow for part in field.flatten()]
        binary = [field.name for field in fields if str(field.type).startswith(_BINARY)]
        _check_size(parquet.metadata, name, limits, has_files=bool(binary))
        class_names = _class_names(parquet.schema_arrow.metadata or {})
    pictured = [column for column in binary if _holds_images(parquet, column, name)]
    # Embedded files, alone or in lists, are never cells.
    files = {*pictured, *(column for column in binary if column.endswith(".bytes"))}
    files |= {field.name for field in fields if "binary" in str(field.type)} - set(binary)
    columns = [field.name for field in fields if field.name not in files]

    def rows() -> Iterator[Row]:
        names = [class_names.get(column) for column in columns]
        for number, values in enumerate(_values(parquet, columns, name, _BATCH_ROWS), 1):
            yield Row(number, list(map(_cell, values, names)))

    table = Table(name, list(map(single_line, columns)), rows())
    table.apart = keys_kept_apart(class_names.values())
    if pictured:
        table.images = _images(parquet, pictured, name)
    return table


def _check_size(metadata: Any, name: str, limits: DatasetLimits, *, has_files: bool) -> None:
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    if metadata.num_rows > limits.max_items:
        raise limits.exceeded("max_items", f"{name} has {metadata.num_rows:,} rows")
    if sum(group.total_byte_size for group in groups) > limits.max_unpacked_bytes:
        raise limits.exceeded("max_unpacked_bytes", f"{name} unpacks to too many bytes")
    row_bytes = limits.record_chars + has_files * limits.max_image_bytes
    if any(group.total_byte_size > (group.num_rows + 1) * row_bytes for group in groups):
        setting = "max_image_bytes" if has_files else "max_text_chars"
        raise limits.exceeded(setting, f"The rows of {name} are too long")


def _values(parquet: Any, columns: list[str], name: str, batch_rows: int) -> Iterator[Any]:
    import pyarrow

    if not columns:
        yield from repeat((), parquet.metadata.num_rows)
        return
    with naming_damage(name, "Parquet file"):
        for batch in parquet.iter_batches(batch_rows, columns=columns, use_threads=False):
            flat = pyarrow.Table.from_batches([batch]).flatten()
            yield from zip(*(flat[column].to_pylist() for column in columns), strict=True)


def _contents(parquet: Any, column: str, name: str) -> Iterator[bytes]:
    values = chain.from_iterable(_values(parquet, [column], name, _BATCH_IMAGES))
    return (value or b"" for value in values)


def _holds_images(parquet: Any, column: str, name: str) -> bool:
    first = islice(_contents(parquet, column, name), _ROWS_TO_FIND_AN_IMAGE)
    return any(kind_of_content(data[:HEAD_BYTES], "") is Kind.IMAGE for data in first)


def _images(parquet: Any, columns: list[str], name: str) -> Images:
    named = [column for column in columns if column.removesuffix(".bytes") in ("image", "img")]
    column, *others = named or columns

    def contents() -> Iterator[bytes]:
        if others:
            raise InvalidInput(
                f"{name} has images in {', '.join(columns[:10])}. Name one of the columns image."
            )
        yield from _contents(parquet, column, name)

    return Images(column.removesuffix(".bytes"), contents())


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The names behind each ClassLabel column's numbers."""
    found = {}
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            # A list of labels is written [feature], or {"feature": feature}.
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if inner.get("_type") == "ClassLabel":
                found[column] = [str(each) for each in inner["names"]]
    return found


def _cell(value: Any, names: list[str] | None) -> str:
    if names and isinstance(value, list):
        value = [_cell(each, names) for each in value]
    elif names and isinstance(value, int) and value < len(names):
        value = names[value] if value >= 0 else None  # -1 marks a hidden label.
    return shown(value)
