"""The backup that docs/operations.md describes, taken in the middle of a job."""

import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest

from tests.faults.deployment import LEASE_SECONDS
from tests.harness import tiny
from tests.harness.api import ok
from tests.harness.promises import check_ending
from tests.harness.servers import fresh_database, program
from tests.harness.stack import Stack


@pytest.mark.exhaustive
def test_a_restored_backup_serves_its_models_and_finishes_its_jobs(service, tmp_path):
    live = [service.submit_and_hold("encode")[0], service.submit()]
    (restored := tmp_path / "data").mkdir()
    original = service.settings["data_dir"]
    settings = {"lease_seconds": LEASE_SECONDS, **tiny.SETTINGS}
    with ExitStack() as stack:
        if service.postgres:
            url = stack.enter_context(fresh_database(service.postgres.url)).replace("+psycopg", "")
            dump = subprocess.check_output([program("pg_dump"), service.postgres.url])
            subprocess.run([program("psql"), "-q", url], input=dump, check=True)
            settings["database_url"] = url
        else:
            with (
                closing(sqlite3.connect(original / "adaptd.db")) as database,
                closing(sqlite3.connect(restored / "adaptd.db")) as copy,
            ):
                database.backup(copy)
        shutil.copytree(original / "objects", restored / "objects")

        api = stack.enter_context(Stack(tmp_path, **settings)).serve().api
        model = api.read(f"/jobs/{service.undisturbed}")["model_id"]
        ok(api.post("/predict", json={"model": model, "texts": ["soup"]}))
        for job_id in live:
            check_ending(api, api.wait(job_id))
            assert api.predictions(job_id) == api.predictions(service.undisturbed)
