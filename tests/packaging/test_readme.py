"""The README's examples as they are written, with default settings."""

import csv
import os
import re
import shutil

import pytest

from examples import digits
from tests.client.manual import ROOT, code_blocks
from tests.harness.servers import program
from tests.harness.stack import Server
from tests.packaging.conftest import call
from tests.web.browser import chromium, visit

# In examples/kitchen.csv, praise and complaints take turns.
KITCHEN = ["positive", "negative"] * 30


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readme")
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.fixture(scope="module")
def shell(scripts, home):
    """Runs a block with the installed wheel's `adaptd` and `python`."""
    variables = {"PATH": f"{scripts}:{os.environ['PATH']}", "ADAPTD_DATA_DIR": str(home / "data")}
    return lambda block: call("bash", "-euo", "pipefail", "-c", block, cwd=home, **variables)


@pytest.fixture(scope="module")
def service(scripts, home):
    name, *arguments = code_blocks("README.md", "sh", "The service")[0].split()
    command = [scripts / name, *arguments]
    with Server(command, home / "serve.log", {"ADAPTD_DATA_DIR": home / "data"}) as server:
        yield server


@pytest.fixture(scope="module")
def first_run(shell, service):
    """It joins the service on its data folder, which saves starting another."""
    _install, run = code_blocks("README.md", "sh", "From two datasets to predictions")
    return shell(run)


def test_run_labels_the_kitchen_reviews(first_run, home):
    rows = csv.DictReader((home / "predictions.csv").read_text().splitlines())
    assert sum(row["label"] == truth for row, truth in zip(rows, KITCHEN, strict=True)) >= 54
    assert first_run.startswith("Verdict: adapted")


def test_curl_goes_from_upload_to_an_export_that_python_loads(service, first_run, shell, home):
    program("curl"), program("jq")
    _serve, walk = code_blocks("README.md", "sh", "The service")
    printed = shell(walk.replace("localhost:8000", service.url))

    assert '"status":"succeeded"' in printed
    assert '"estimated_accuracy": {' in printed
    assert (home / "predictions.csv").read_text() in printed
    assert '"predictions":[{"id":"1","label":"negative"' in printed

    [example] = code_blocks("README.md", "python")
    (home / "example.py").write_text(example)
    assert shell("HF_HUB_OFFLINE=1 HF_HOME=empty python example.py") == "positive\n"


def test_the_installed_page_shows_the_run_and_predicts(service, first_run):
    job_id = re.search(r"^Job: (\S+)", first_run, re.MULTILINE)[1]
    with chromium() as browser, visit(browser, service.url) as visitor:
        visitor.open(f"jobs/{job_id}")
        visitor.wait_for_report()
        visitor.follow("Try it")
        visitor.field("Text").fill("Dreadful. It fell apart.")
        visitor.button("Predict").click()
        assert visitor.page.get_by_role("status").locator("strong").inner_text() == "negative"


def test_the_demo_on_fewer_digits_prints_what_it_measured(service, home, monkeypatch, capsys):
    monkeypatch.setattr(digits, "PRINTED_PER_DIGIT", 1)
    monkeypatch.setattr(digits, "HANDWRITTEN", 10)

    digits.main(home)  # whose data folder is the service's

    printed = capsys.readouterr().out
    job = service.api.read("/jobs")["items"][0]
    measured = service.api.read(f"/jobs/{job['id']}/labels")["measured"]
    assert measured["count"] == 10
    assert re.findall(r"Accuracy (\w+) adaptation: +(\S+)", printed) == [
        ("before", f"{measured['source_only_accuracy']:.1%}"),
        ("after", f"{measured['accuracy']:.1%}"),
    ]
    assert re.search(r"Prediction for a new handwritten \d: \d", printed)


def test_links_between_pages_lead_somewhere():
    links = [
        (page, target)
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    ]
    assert len(links) > 10
    assert {to for page, to in links if not (page.parent / to).exists()} == set()
