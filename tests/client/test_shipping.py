"""The tutorial as it is written, and the commands for a model in production."""

import json
import sys
from types import SimpleNamespace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from examples import tickets
from tests.client.manual import ROOT, code_blocks
from tests.harness import samples
from tests.harness.processes import Process, free_port, listens, wait_until
from tests.harness.receiver import SECRET
from tests.harness.stack import Stack


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The program's variables once it has run, with its `stack` and `receiver` still running."""
    folder, port = tmp_path_factory.mktemp("tutorial"), free_port()
    tickets.main(folder / "tickets")
    hook = {"ADAPTD_WEBHOOK_URL": f"http://127.0.0.1:{port}", "ADAPTD_WEBHOOK_SECRET": SECRET}
    listen = [sys.executable, ROOT / "examples" / "webhook_receiver.py"]
    with Process(listen, folder / "receiver.log", hook) as receiver, Stack(folder) as stack:
        stack.environment = hook
        stack.serve()
        wait_until(lambda: listens(port), "the receiver")
        variables = {"stack": stack, "receiver": receiver}
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setenv("ADAPTD_URL", stack.url)
            exec("\n".join(code_blocks("docs/shipping.md", "python")), variables)
        with variables["client"]:
            yield SimpleNamespace(**variables)


def share(routed, answers, is_counted):
    return sum(is_counted(queue, answers[name]) for name, queue in routed.items()) / len(routed)


def test_the_router_is_shipped_refreshed_and_rolled_back(tutorial):
    def right(routed):
        return share(routed, tutorial.answers, lambda queue, topic: queue == topic)

    def misrouted(routed):
        return share(
            routed, tutorial.answers, lambda queue, topic: queue not in (topic, "a person")
        )

    assert right(tutorial.february) > 0.8 and misrouted(tutorial.february) < 0.05
    assert right(tutorial.march) < 0.75 and right(tutorial.promoted) > 0.85
    first, second = tutorial.first.model_id, tutorial.second.model_id
    assert tutorial.comparison.switch and tutorial.comparison.parent == first
    moves = [(move.action, move.model) for move in tutorial.client.alias_history("router")]
    assert moves == [("rollback", first), ("set", second), ("set", first)]
    assert tutorial.client.model("router").id == first


def test_march_raises_the_alerts_and_february_none(tutorial):
    calm, alarmed = tutorial.calm, tutorial.alarmed
    assert (calm.count, alarmed.count) == (240, 480)
    assert calm.drift.level in ("none", "small")
    assert alarmed.drift.level in ("moderate", "large") and alarmed.drift.cause == "content"
    assert alarmed.estimated_accuracy.value < calm.estimated_accuracy.value

    wait_until(
        lambda: "adaptd_webhooks_waiting 0" in tutorial.stack.api.get("/metrics").text, "all"
    )
    lines = tutorial.receiver.output().splitlines()
    told = [json.loads(line) for line in lines if line.startswith("{")]
    assert [(message["type"], message["data"]["job_id"]) for message in told] == [
        ("job.succeeded", tutorial.first.id),
        ("drift.detected", None),
        ("job.succeeded", tutorial.bulk.id),
        ("drift.detected", tutorial.bulk.id),
        ("job.succeeded", tutorial.second.id),
    ]
    assert told[1]["data"]["aliases"] == ["router"]
    assert tutorial.first.hardware.device and tutorial.bulk.hardware.precision


def test_prometheus_and_the_command_line_show_the_same_traffic(tutorial, adaptd):
    model, url = tutorial.first.model_id, tutorial.stack.url
    traffic = tutorial.client.traffic(model)
    families = text_string_to_metric_families(tutorial.stack.api.get("/metrics").text)
    values = {(it.name, *it.labels.values()): it.value for f in families for it in f.samples}
    assert values["adaptd_traffic_items", model] == 480
    assert values["adaptd_traffic_class_share", "login", model] == traffic.class_mix["login"]
    assert values["adaptd_traffic_unknown_share", model] == traffic.unknown_share.value
    assert values["adaptd_traffic_drift_level", model] >= 2
    assert values["adaptd_alias", "router", model] == 1

    shown = adaptd("traffic", "router", url=url).stdout
    assert "480 items" in shown and f"Drift: {traffic.drift.level}" in shown
    assert f"Estimated accuracy: {traffic.estimated_accuracy.value:.1%}" in shown
    assessed = adaptd("predict", "router", tutorial.batch.id, "--json", url=url)
    assert len(json.loads(assessed.stdout)) == 240
    for text in (assessed.stderr, adaptd("report", tutorial.bulk.id, url=url).stdout):
        assert "of the items are of a new kind" in text and "Estimated accuracy" in text


def test_the_command_line_guards_an_alias(tutorial, adaptd):
    def run(*arguments, exit_code=0):
        return adaptd(*arguments, url=tutorial.stack.url, exit_code=exit_code)

    narrow, wide = tutorial.first.model_id, tutorial.second.model_id
    run("alias", "desk", wide)
    refusal = run("alias", "desk", narrow, exit_code=3).stderr
    assert "'classes'" in refusal and "--force" in refusal
    run("alias", "desk", narrow, "--force", "--expected", narrow, exit_code=3)
    run("alias", "desk", narrow, "--force", "--expected", wide)
    run("delete", "alias", "desk", "--expected", wide, exit_code=3)
    run("rollback", "desk", "--expected", wide, exit_code=3)
    assert run("rollback", "desk").stdout == f"desk is {wide}\n"
    run("rollback", "desk", exit_code=3)
    assert "rollback" in run("history", "desk").stdout.splitlines()[1]
    run("delete", "alias", "desk", "--expected", wide)
    run("history", "desk", exit_code=4)


def test_an_imported_bundle_is_refreshed_with_nothing_else_left(adaptd, client, texts, tmp_path):
    source, target = (client.upload(path).id for path in texts)
    job = client.wait(client.adapt(source, target, **samples.TEXT_JOB).id)
    client.export(job.model_id, tmp_path / "bundle.zip")
    for kind, gone in zip(
        ("model", "job", "dataset", "dataset"), (job.model_id, job.id, source, target), strict=True
    ):
        client.delete(kind, gone)
    imported = client.import_model(tmp_path / "bundle.zip")

    run = json.loads(adaptd("run", "--model", imported.id, texts[1], "--json").stdout)

    assert run["report"]["comparison"]["parent"] == imported.id
    client.delete("model", imported.id)
    predictions = client.predict_texts(run["job"]["model_id"], samples.TARGET_TEXTS)
    assert [it.label for it in predictions] == [label for _, label in samples.TARGET_ROWS]
