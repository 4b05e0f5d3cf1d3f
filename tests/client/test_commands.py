import csv
import json
import re
import subprocess
import sys

import pytest

from adaptd.cli.app import main
from tests.client.conftest import as_options, write_files
from tests.client.test_client import MANUAL
from tests.harness import samples
from tests.harness.processes import free_port


def read_labels(path):
    with path.open(newline="") as file:
        return [(row["id"], row["label"]) for row in csv.DictReader(file)]


TRUTH = [(str(number), label) for number, (_, label) in enumerate(samples.TARGET_ROWS, 1)]


def test_run_writes_predictions_and_prints_json(text_run, texts):
    assert read_labels(texts[0].with_name("out.csv")) == TRUTH
    assert text_run["job"]["request"]["seed"] == 7
    assert text_run["job"]["request"]["name"] == "source.csv → target.csv"
    assert text_run["report"]["verdict"] == "source_only"


def test_a_finished_job_can_be_looked_at(adaptd, text_run):
    job = text_run["job"]
    assert text_run["report"]["reason"] in adaptd("report", job["id"]).stdout
    assert job["model_id"] in adaptd("watch", job["id"]).stdout
    table = adaptd("predictions", job["id"]).stdout.splitlines()
    assert [tuple(line.split()[:2]) for line in table] == [("ID", "LABEL"), *TRUTH]
    assert re.search(f"{job['id']} +adapt +succeeded", adaptd("jobs").stdout)
    assert job["model_id"] in adaptd("models").stdout
    assert len(json.loads(adaptd("datasets", "--limit=1", "--json").stdout)) == 1


def test_an_exported_model_is_imported_and_predicts_under_an_alias(adaptd, text_run, tmp_path):
    bundle, out = tmp_path / "model.zip", tmp_path / "out.csv"
    adaptd("export", text_run["job"]["model_id"], "--out", bundle)
    copy = json.loads(adaptd("import", bundle, "--json").stdout)["id"]
    adaptd("alias", "imported", copy)

    adaptd("predict", "imported", "--text=a bowl of soup", "--text=a tennis match", "--out", out)

    assert read_labels(out) == [("1", "food"), ("2", "sport")]
    assert {"name": "imported", "model": copy} in json.loads(adaptd("aliases", "--json").stdout)
    adaptd("delete", "alias", "imported")
    adaptd("delete", "model", copy)
    adaptd("predict", copy, "--text=soup", exit_code=4)


def test_a_table_is_predicted_by_a_worker_and_not_kept(adaptd, client, text_run, texts):
    before = list(client.datasets())
    rows = json.loads(adaptd("predict", text_run["job"]["model_id"], texts[1], "--json").stdout)
    assert [(row["id"], row["label"]) for row in rows] == TRUTH
    assert list(client.datasets()) == before


def test_a_refused_run_says_why_and_leaves_no_dataset(adaptd, client, texts):
    before = list(client.datasets())
    result = adaptd("run", *texts, "--method=magic", "--json", exit_code=3)
    assert "safn" in json.loads(result.stdout)["error"]["message"]
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert list(client.datasets()) == before


def test_only_a_source_is_told_that_it_lacks_labels(adaptd, tmp_path):
    rows = [(text, f"note {number} on it") for number, text in enumerate(samples.TARGET_TEXTS)]
    table = samples.table(rows, ("text", "remark"))[1]
    write_files(tmp_path, {"a.csv": table, "b.csv": table})
    lines = adaptd("run", tmp_path / "a.csv", tmp_path / "b.csv", exit_code=3).stderr.splitlines()
    [warning] = [line for line in lines if line.startswith("Warning")]
    assert "set --label-column" in warning and "a.csv" in warning


def test_watching_a_cancelled_job_fails(adaptd, client, texts):
    job = client.adapt(*(client.upload(path).id for path in texts), **samples.ENDLESS_JOB)
    assert "cancelled" in adaptd("cancel", job.id).stdout
    assert "cancelled" in adaptd("watch", job.id, exit_code=1).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--out", "absent/out.csv"], "absent is not a folder"),
        (["--out", "target.csv"], "would overwrite"),
        (["--param", "epochs"], "NAME=VALUE"),
        (["--trainable-blocks", "some"], "'all'"),
        (["--url", "127.0.0.1:1", "--data-dir", "."], "either"),
    ],
)
def test_a_wrong_command_line_is_refused(adaptd, texts, monkeypatch, options, words):
    monkeypatch.chdir(texts[0].parent)
    assert words in adaptd("run", *texts, *options, exit_code=2).stderr


def test_a_missing_service_has_its_exit_code(adaptd, tmp_path):
    assert "No answer" in adaptd("jobs", url=f"127.0.0.1:{free_port()}", exit_code=5).stderr
    assert "--url" in adaptd("jobs", "--data-dir", tmp_path / "absent", exit_code=4).stderr
    assert "not a URL" in adaptd("jobs", url="127.0.0.1:port", exit_code=3).stderr


def test_a_bad_setting_is_named(adaptd, monkeypatch, tmp_path):
    monkeypatch.setenv("ADAPTD_PRECISION", "high")
    assert "ADAPTD_PRECISION" in adaptd("serve", "--data-dir", tmp_path, exit_code=3).stderr


def test_a_served_folder_is_joined_and_never_served_twice(adaptd, embedded, text_run):
    folder = embedded.settings["data_dir"]
    assert text_run["job"]["id"] in adaptd("jobs", "--data-dir", folder, url=None).stdout
    assert embedded.url in adaptd("serve", "--data-dir", folder, exit_code=3).stderr


def test_names_in_data_cannot_steer_the_terminal(adaptd, tmp_path):
    folder = write_files(tmp_path / "red\x1b[31m", samples.SOURCE_IMAGES)
    options = as_options(samples.IMAGE_JOB | {"method": "magic"})
    assert "red\\x1b[31m" in adaptd("run", folder, folder, *options, exit_code=3).stderr


@pytest.mark.parametrize(
    ("arguments", "needed", "unwanted"),
    [
        (["-m", "adaptd", "--help"], "click", {"torch", "pydantic", "httpx2", "numpy", "rich"}),
        (["-c", "import adaptd.client"], "httpx2", {"torch", "fastapi", "sqlalchemy", "pyarrow"}),
    ],
)
def test_starting_imports_nothing_heavy(arguments, needed, unwanted):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert needed in imported
    assert not imported & unwanted


def test_the_manual_names_every_command():
    assert set(main.commands) <= set(re.findall(r"`(\w+)[ `]", MANUAL.read_text()))
