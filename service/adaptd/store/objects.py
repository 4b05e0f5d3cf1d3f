"""Object storage: a folder, or S3 when machines share no disk. A prefix is written once."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from obstore.exceptions import BaseError, GenericError
from obstore.store import LocalStore, S3Store

from adaptd.config.settings import Settings
from adaptd.errors import InvalidInput, NotFound
from adaptd.store.disk import LocalDisk, make_private

StorageError = BaseError
StorageOutage = GenericError  # no answer or a 5xx, as opposed to a refusal
_CHUNK_BYTES = 8 * 1024**2


class Objects:
    def __init__(self, settings: Settings, disk: LocalDisk) -> None:
        self._disk = disk
        self._root = _local_root(settings)
        self._store = _open_folder(self._root) if self._root else _open_s3(settings)

    def put(self, key: str, path: Path) -> None:
        """Readers see the old object or the whole new one."""
        with path.open("rb") as file:
            self._store.put(key, file, chunk_size=_CHUNK_BYTES, max_concurrency=4)
        if self._root:
            # A row will soon point here, and must not outlive the file in a power cut.
            with (self._root / key).open("rb") as file:
                os.fsync(file.fileno())

    def put_folder(self, prefix: str, folder: Path) -> None:
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder).as_posix()}", path)

    def get(self, key: str, path: Path) -> None:
        """Raises FileNotFoundError if there is no such object."""
        chunks = self._store.get(key).stream(_CHUNK_BYTES)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(chunks)

    @contextmanager
    def folder(self, prefix: str) -> Iterator[Path]:
        """The objects under `prefix` as local files, to be read only."""
        if self._root is None:
            with self._disk.copy(prefix, partial(self.download, prefix)) as folder:
                yield folder
        elif (self._root / prefix).is_dir():
            yield self._root / prefix
        else:
            raise _gone(prefix)

    @contextmanager
    def folder_without(self, prefix: str, left_out: str) -> Iterator[Path]:
        """As `folder`, for a reader that has no need of one large file. No copy is kept."""
        if self._root:
            yield self._root / prefix
            return
        with self._disk.scratch() as folder:
            self.download(prefix, folder, left_out)
            yield folder

    def keys(self, prefix: str) -> list[str]:
        return [entry["path"] for entry in self._store.list(prefix).collect()]

    def delete(self, prefix: str) -> None:
        if self._root:
            # Listing would miss the temporary files of an interrupted put.
            while (self._root / prefix).exists():
                with suppress(FileNotFoundError):  # a sweep is removing it too
                    shutil.rmtree(self._root / prefix)
        elif keys := self.keys(prefix):
            self._store.delete(keys)
            self._disk.drop_copy(prefix)

    def download(self, prefix: str, folder: Path, left_out: str | None = None) -> None:
        if not (keys := self.keys(prefix)):
            raise _gone(prefix)
        for key in keys:
            if (name := key.removeprefix(f"{prefix}/")) != left_out:
                self.get(key, folder / name)


def dataset_prefix(dataset_id: str) -> str:
    return f"datasets/{dataset_id}"


def _gone(prefix: str) -> NotFound:
    return NotFound(
        f"The storage holds nothing under {prefix}. Either it was just deleted, or "
        "ADAPTD_STORAGE_URL differs between the processes that share this database.",
        code="files_missing",
    )


def _local_root(settings: Settings) -> Path | None:
    if settings.storage_url is None:
        make_private(settings.data_dir)
        return settings.data_dir / "objects"
    url = urlsplit(settings.storage_url)
    if url.scheme == "s3" and "@" not in url.netloc:
        return None
    if url.scheme not in ("file", "") or url.netloc:
        raise InvalidInput("ADAPTD_STORAGE_URL must be file:///folder or s3://bucket/prefix.")
    return Path(unquote(url.path)).resolve()


def _open_folder(root: Path) -> LocalStore:
    make_private(root)
    return LocalStore(root)


def _open_s3(settings: Settings) -> S3Store:
    # Without explicit keys the client would go looking for some at a cloud's metadata address.
    if not (settings.s3_access_key_id and settings.s3_secret_access_key):
        raise InvalidInput(
            "S3 storage needs ADAPTD_S3_ACCESS_KEY_ID and ADAPTD_S3_SECRET_ACCESS_KEY."
        )
    url = urlsplit(settings.storage_url or "")
    endpoint = settings.s3_endpoint or f"https://s3.{settings.s3_region}.amazonaws.com"
    return S3Store(
        url.netloc,
        prefix=url.path.strip("/") or None,
        endpoint=endpoint,
        region=settings.s3_region,
        access_key_id=settings.s3_access_key_id,
        secret_access_key=settings.s3_secret_access_key.get_secret_value(),
        # The default timeout of 30 s covers a whole transfer, however large.
        client_options={
            "allow_http": endpoint.startswith("http://"),
            "timeout": timedelta(hours=1),
            "read_timeout": timedelta(seconds=60),
        },
        retry_config={"max_retries": 10, "retry_timeout": timedelta(seconds=20)},
    )
