"""A dataset of secrets, and a search of raw bytes for them and for what was cached of them."""

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from tests.harness.api import ok
from tests.harness.promises import everything
from tests.harness.samples import table

ROWS = [
    (f"{word} is the planted secret {' '.join([word] * n)}", f"planted-{word}")
    for word in ("salad", "rowing")
    for n in range(9, 29)
]


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def cached(cache_dir):
    """The feature cache's values by key."""
    folder = cache_dir / "features" / "features-1"
    with closing(sqlite3.connect(folder / "cache.db")) as database:
        rows = database.execute("SELECT key, value, filename FROM Cache").fetchall()
    return {key: value or (folder / file).read_bytes() for key, value, file in rows}


def found(traces, folders):
    """The files that hold any of these bytes."""
    files = []
    for path in (Path(at, name) for f in folders for at, _, names in os.walk(f) for name in names):
        with suppress(FileNotFoundError):
            content = path.read_bytes()
            files += [path] * any(trace in content for trace in traces)
    return files


class Planted:
    def __init__(self, api):
        self._api, self.dataset = api, api.upload(table(ROWS, name="planted-name.csv"))

    def traces(self, cache_dir):
        """Its words, its items' keys, and the end of each value that is cached for them."""
        digests = {digest(text) for text, _ in ROWS}
        values = [value for key, value in cached(cache_dir).items() if key[-32:] in digests]
        assert len(values) >= 2 * len(ROWS)  # token activations and pooled features
        return [b"planted", *map(str.encode, digests), *(value[-24:] for value in values)]

    def delete_with_its_jobs_and_models(self):
        api = self._api
        for job in everything(api, "/jobs"):
            if self.dataset in str(job["request"]):
                ok(api.delete(f"/models/{job['model_id']}"), 204)
                ok(api.delete(f"/jobs/{job['id']}"), 204)
        ok(api.delete(f"/datasets/{self.dataset}"), 204)
