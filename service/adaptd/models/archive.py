"""The zip that carries a model, its backbone included, to another machine."""

import shutil
import zipfile
import zlib
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import BinaryIO

from adaptd.catalog.hub import CONFIG, TOKENIZER, WEIGHTS
from adaptd.errors import InvalidInput, LimitExceeded
from adaptd.models.manifest import BACKBONE_FOLDER, COMPANION_FOLDER, MANIFEST, TRAINED_WEIGHTS

_OWN_FILES = (MANIFEST, TRAINED_WEIGHTS)
_BACKBONE_FILES = (CONFIG, WEIGHTS, TOKENIZER)
_REQUIRED = (*_OWN_FILES, f"{BACKBONE_FOLDER}/{CONFIG}", f"{BACKBONE_FOLDER}/{WEIGHTS}")
_OPTIONAL = (
    f"{BACKBONE_FOLDER}/{TOKENIZER}",
    f"{COMPANION_FOLDER}/{CONFIG}",
    f"{COMPANION_FOLDER}/{WEIGHTS}",
)


def pack_bundle(bundle: Path, backbones: Mapping[str, Path], archive: Path) -> None:
    """`backbones` are folders, by their names in the zip."""
    # Weights hardly compress, so they are stored as they are.
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as zipped:
        for name in _OWN_FILES:
            zipped.write(bundle / name, name)
        for (subfolder, backbone), name in product(backbones.items(), _BACKBONE_FILES):
            if (backbone / name).is_file():
                zipped.write(backbone / name, f"{subfolder}/{name}")


def unpack_bundle(archive: BinaryIO, folder: Path, max_bytes: int | None = None) -> None:
    """Takes the files of a bundle and nothing else, even if it was zipped again in a folder."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = _find_members(zipped)
            size = sum(member.file_size for member in members.values())
            if max_bytes is not None and size > max_bytes:
                raise LimitExceeded(
                    f"The bundle unpacks to {size} bytes; the limit is {max_bytes}."
                )
            for name, member in members.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with zipped.open(member) as source, (folder / name).open("wb") as destination:
                    shutil.copyfileobj(source, destination)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidInput(f"The bundle is not a readable zip: {error}.") from error


def _find_members(zipped: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    present = {member.filename: member for member in zipped.infolist()}
    manifests = [name for name in present if name.rpartition("/")[2] == MANIFEST]
    root = min(manifests, key=len, default="").removesuffix(MANIFEST)
    for name in _REQUIRED:
        if root + name not in present:
            raise InvalidInput(
                f"The zip has no {name}. Export the model with GET /models/ID/export?format=bundle."
            )
    return {name: present[root + name] for name in _REQUIRED + _OPTIONAL if root + name in present}
