import csv
import json

from adaptd.cli.verdict import describe_report
from adaptd.schemas.report import Automation, Interval
from tests.client.conftest import write_files
from tests.harness import samples


def test_from_a_terminal_to_a_refined_model(adaptd, client, text_run, tmp_path):
    rows = [(f"={number}", text) for number, text in enumerate(samples.TARGET_TEXTS)]
    write_files(tmp_path, {"new.csv": samples.table(rows, ["id", "text"])[1]})
    model, out = text_run["job"]["model_id"], tmp_path / "out.csv"
    predicted = adaptd("predict", model, tmp_path / "new.csv", "--keep", "--out", out)
    assert "12 cells" in predicted.stderr and "--exact" in predicted.stderr
    job = next(client.jobs())
    assert "--exact" not in adaptd("predictions", job.id, "--exact", "--out", out).stderr
    assert out.read_text().splitlines()[1].startswith("=0,food,")

    a, b, c, d, e = (item.id for item in client.sample(job.id, 5))
    typed = ["fo", "/back", "sprot", "SPORT", "", "/all", "/none", "/new news", "/quit"]
    asked = adaptd("label", job.id, "--json", input="\n".join(typed))
    assert json.loads(asked.stdout)["labels"] == {a: "sport", b: "(none of these)", c: "news"}
    assert "Label (now food)" in asked.stderr and "nearest is 'sport'" in asked.stderr

    adaptd("label", job.id, "--size=2", "--out", out)
    header, *lines = csv.reader(out.read_text(encoding="utf-8-sig").splitlines())
    filled = [[item, label or "weather", *rest] for item, label, *rest in lines]
    out.write_bytes(samples.table(filled, header)[1])
    assert "--new-class" in adaptd("labels", job.id, "--import", out, exit_code=3).stderr
    adaptd("labels", job.id, "--import", out, "--new-class=weather")
    adaptd("labels", job.target_id, "--set", c, "", "--set", d, "food")
    listed = json.loads(adaptd("labels", job.target_id, "--json").stdout)
    given = {a: "sport", b: "(none of these)", d: "food", e: "weather"}
    assert {item["id"]: item["given"] for item in listed} == given

    refined = adaptd("refine", job.id, "--name=better")
    assert "Learning curve: " in refined.stdout
    assert "add classes (1): 'weather'" in refined.stderr
    child = next(client.jobs())
    assert (child.name, child.request["refines"]) == ("better", job.id)
    adaptd("rename", "job", child.id, "best")
    assert client.job(child.id).request["name"] == client.model(child.model_id).name == "best"


def test_run_takes_a_model_and_a_datasets_id(adaptd, client, text_run):
    model, target = text_run["job"]["model_id"], text_run["job"]["request"]["target"]
    request = json.loads(adaptd("run", "--model", model, target, "--json").stdout)["job"]["request"]
    assert (request["model"], request["target"], request["seed"]) == (model, target, 7)
    adaptd("run", target, exit_code=2)
    adaptd("run", "ds_0", target, exit_code=4)
    assert client.dataset(target)


def test_the_verdict_starts_with_the_need_for_labels(client, text_run):
    share = Interval(value=0.35, low=0.3, high=0.4)
    changes = {
        "needs_labels": True,
        "reason": "Nothing can tell.\nThe rest.",
        "unknown_share": share,
        "automation": [Automation(threshold=0.9, share=0.5, precision=share)],
    }
    lines = describe_report(client.report(text_run["job"]["id"]).model_copy(update=changes))
    assert lines[:2] == ["Verdict: source_only, needs labels. Nothing can tell.", "The rest."]
    assert "Items of no class: 35.0% (90% interval 30.0% to 40.0%)" in lines
    assert lines[-1].split()[:4] == ["≥", "0.900", "50.0%", "35.0%"]
