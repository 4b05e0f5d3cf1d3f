"""A dataset at rest: four flat files, written once.

dataset.json  the format version and the modality
content.bin   every item's bytes, end to end
items.jsonl   a line per item, in upload order: [id, sha256 or null, length in content.bin]
labels.json   the class names, and each item's place among them or -1

Labels have a file of their own so that code which trains on a target never opens them.
"""

import hashlib
import json
from array import array
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Self

from adaptd.errors import UnsupportedFormat
from adaptd.schemas.common import Modality

FORMAT_VERSION = 1
NO_LABEL = -1


_HEADER, _CONTENT, _ITEMS, _LABELS = "dataset.json", "content.bin", "items.jsonl", "labels.json"


class StoredDataset:
    """Ids and content by position. An item with no usable content has the digest None."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.modality = folder, _read_modality(folder)
        self.ids: list[str] = []
        self.digests: list[str | None] = []
        self._offsets = array("q", [0])
        self._content = folder / _CONTENT
        with (folder / _ITEMS).open(encoding="utf-8") as file:
            # Parsing many lines in one call is several times faster than one by one.
            while lines := list(islice(file, 4096)):
                for item_id, digest, length in json.loads(f"[{','.join(lines)}]"):
                    self.ids.append(item_id)
                    self.digests.append(digest)
                    self._offsets.append(self._offsets[-1] + length)

    def __len__(self) -> int:
        return len(self.ids)

    def size(self, index: int) -> int:
        return self._offsets[index + 1] - self._offsets[index]

    def content(self, index: int) -> bytes:
        """The image file as uploaded, or the text in UTF-8. Any thread or process may call it."""
        index = range(len(self))[index]
        with self._content.open("rb") as file:
            file.seek(self._offsets[index])
            return file.read(self.size(index))


def read_labels(folder: Path) -> list[str | None]:
    _read_modality(folder)
    stored = json.loads((folder / _LABELS).read_bytes())
    return [None if place == NO_LABEL else stored["classes"][place] for place in stored["items"]]


def _read_modality(folder: Path) -> Modality:
    header = json.loads((folder / _HEADER).read_bytes())
    UnsupportedFormat.check("dataset", header["format_version"], FORMAT_VERSION)
    return header["modality"]


class DatasetWriter:
    """Appends items to a folder, and removes its files if the `with` block fails."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            stack.push(self._remove_on_failure)
            self._content = stack.enter_context((self._folder / _CONTENT).open("wb"))
            self._items = stack.enter_context((self._folder / _ITEMS).open("wb"))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: object
    ) -> None:
        self._cleanup.__exit__(kind, error, None)

    def append(self, item_id: str, content: bytes) -> None:
        digest = hashlib.sha256(content).hexdigest() if content else None
        self._content.write(content)
        self._items.write(f"{json.dumps([item_id, digest, len(content)])}\n".encode())

    def finish(self, modality: Modality, classes: list[str], places: Sequence[int]) -> None:
        labels = {"classes": classes, "items": list(places)}
        (self._folder / _LABELS).write_text(json.dumps(labels), encoding="utf-8")
        header = {"format_version": FORMAT_VERSION, "modality": modality}
        (self._folder / _HEADER).write_text(json.dumps(header), encoding="utf-8")

    def _remove_on_failure(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            for name in (_HEADER, _CONTENT, _ITEMS, _LABELS):
                (self._folder / name).unlink(missing_ok=True)
