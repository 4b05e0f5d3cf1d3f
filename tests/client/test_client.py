import re
from pathlib import Path

import pandas as pd
import pytest

from adaptd.client import Client, JobFailed, ServiceError, Unreachable
from adaptd.client import client as client_module
from adaptd.errors import InvalidInput
from tests.client.conftest import write_files
from tests.harness import samples
from tests.harness.processes import free_port
from tests.harness.stack import Stack

MANUAL = Path(__file__).parents[2] / "docs" / "clients.md"


def item_ids(embedded, dataset):
    return [item["id"] for item in embedded.api.read(f"/datasets/{dataset.id}/items")["items"]]


def test_a_folder_keeps_its_paths_and_leaves_hidden_files_behind(client, embedded, tmp_path):
    png, other = list(samples.SOURCE_IMAGES.values())[:2]
    folder = write_files(tmp_path / "pets", {"chat é/1.png": png, ".git/2.png": png})
    (folder / "dog").symlink_to(write_files(tmp_path / "elsewhere", {"3.png": other}))
    (folder / "dog" / "loop").symlink_to(folder)
    sent = []

    dataset = client.upload(folder, on_progress=lambda done, total: sent.append(done / total))

    assert item_ids(embedded, dataset) == ["chat é/1.png", "dog/3.png"]
    assert (dataset.name, dataset.classes) == ("pets", {"chat é": 1, "dog": 1})
    assert sent[-1] == 1


def test_an_empty_folder_is_named(client, tmp_path):
    with pytest.raises(InvalidInput, match=f"{tmp_path.name} holds no files"):
        client.upload(tmp_path)


def test_a_shuffled_data_frame_is_read_as_it_stands(client, embedded):
    frame = pd.DataFrame(samples.SOURCE_ROWS, columns=["body", "topic"]).iloc[[7, 0, 3]]
    frame["topic"] = frame["topic"].astype("category")
    frame["key"] = ["c", "a", "b"]

    dataset = client.upload(frame, text_column="body", label_column="topic", id_column="key")

    assert dataset.classes == {"food": 2, "sport": 1}
    assert item_ids(embedded, dataset) == ["c", "a", "b"]


def test_a_refusal_carries_the_services_code_and_words(client):
    with pytest.raises(ServiceError, match="absent") as refusal:
        client.upload({"text": ["a", "b"]}, text_column="absent")
    assert refusal.value.status == 422
    with pytest.raises(ServiceError) as refusal:
        client.job("no such?job")
    assert (refusal.value.status, refusal.value.code) == (404, "not_found")


def test_no_answer_names_the_address_without_its_password():
    port = free_port()
    with Client(f"me:secret@127.0.0.1:{port}") as client, pytest.raises(Unreachable) as error:
        client.job("any")
    assert str(port) in error.value.detail
    assert "secret" not in error.value.detail


def test_images_from_folders_to_a_label_check(client, tmp_path):
    source = client.upload(write_files(tmp_path / "source", samples.SOURCE_IMAGES))
    target = client.upload(write_files(tmp_path / "target", samples.TARGET_IMAGES))
    seen = []

    job = client.wait(client.adapt(source.id, target.id, **samples.IMAGE_JOB).id, seen.append)

    fractions = [state.progress.fraction for state in seen]
    assert fractions == sorted(fractions) and fractions[0] < fractions[-1] == 1
    rows = client.predictions(job.id)
    paths = [tmp_path / "target" / row.id for row in rows]
    assert [(each.id, each.label) for each in client.predict_images(job.model_id, paths)] == [
        (str(path), row.label) for path, row in zip(paths, rows, strict=True)
    ]
    assert client.report(job.id).measured.count == len(samples.TARGET_IMAGES)

    predicted = {row.id: row.label for row in rows}
    first, *others = client.sample(job.id, size=4)
    labels = {item.id: predicted[item.id] for item in others}
    labels[first.id] = "down" if predicted[first.id] == "across" else "across"
    assert client.check_labels(job.id, labels).measured.accuracy == 0.75


def test_texts_are_numbered_across_batches(client, text_run, monkeypatch):
    monkeypatch.setattr(client_module, "PREDICT_BATCH", 5)
    model = text_run["job"]["model_id"]

    predictions = client.predict_texts(model, samples.TARGET_TEXTS)

    assert [(each.id, each.label) for each in predictions] == [
        (row.id, row.label) for row in client.predictions(text_run["job"]["id"])
    ]
    with pytest.raises(ServiceError, match=r"Text 2 is empty.*starts at item 6"):
        client.predict_texts(model, ["soup"] * 6 + [""])


def test_a_refused_download_leaves_the_old_file(client, tmp_path):
    write_files(tmp_path, {"model.zip": b"old"})
    with pytest.raises(ServiceError):
        client.export("absent", tmp_path / "model.zip")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_guarded_busy_and_restarting_service(tmp_path, texts, monkeypatch):
    with Stack(tmp_path, api_key="the key", max_queued_jobs=1) as stack:
        server = stack.add_api()  # and no worker, so jobs stay queued
        with Client(stack.url) as stranger, pytest.raises(ServiceError) as refusal:
            list(stranger.jobs())
        assert refusal.value.status == 401

        monkeypatch.setenv("ADAPTD_API_KEY", "the key")
        client = stack.enter_context(Client(stack.url, patience=240))
        datasets = [client.upload(path).id for path in texts]
        first = client.adapt(*datasets, **samples.TEXT_JOB)
        with Client(stack.url, patience=0) as hasty, pytest.raises(ServiceError) as refusal:
            hasty.adapt(*datasets, **samples.TEXT_JOB)
        assert refusal.value.code == "queue_full"

        with monkeypatch.context() as patch:
            patch.setattr(client_module, "sleep", lambda _: client.cancel(first.id))
            second = client.adapt(*datasets, **samples.TEXT_JOB)

        # One step between each two polls: the first poll after `stop` finds nobody there.
        steps = iter([server.stop, server.start, lambda: client.cancel(second.id)])
        monkeypatch.setattr(client_module, "sleep", lambda _: next(steps)())
        with pytest.raises(JobFailed) as failure:
            client.wait(second.id)
        assert (failure.value.code, failure.value.job.id) == ("cancelled", second.id)

        names = [f"table {number}" for number in range(3)]
        for name in names:
            client.upload(texts[0], name=name)
        monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
        listed = [dataset.name for dataset in client.datasets()]
        assert listed[:3] == names[::-1] and len(listed) == 5


def test_the_manual_names_every_method():
    methods = {name for name in vars(Client) if not name.startswith("_")} - {"close"}
    assert methods <= set(re.findall(r"`(\w+)\(", MANUAL.read_text()))
