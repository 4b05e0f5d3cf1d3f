"""Files go straight to disk, with a key too, and a changed CSV says so."""

import csv
import io

from playwright.sync_api import expect

from adaptd.web.downloads import Tickets
from tests.harness import samples
from tests.harness.api import Api, ok, refused
from tests.harness.stack import Stack


def test_guarded_cells_are_announced_and_can_be_had_exactly(visitor, composed, text_job):
    def signed_ids(button, option):
        visitor.button(button).first.click()
        visitor.sees("2 cells could run as a formula")
        visitor.page.get_by_role("radio", name=option).check()
        rows = csv.DictReader(io.StringIO(visitor.download("Download").decode("utf-8-sig")))
        return sorted(row["id"] for row in rows if not row["id"].isalpha())

    api, ids = composed.api, ["-abc_123", "@alice"]
    rows = [(item, f"{item[1:]} wrote this") for item in ids]
    labelled = api.upload(samples.table(rows, ("id", "text")))
    labels = {"labels": dict.fromkeys(ids, "food"), "new_classes": ["food"]}
    ok(api.put(f"/datasets/{labelled}/labels", json=labels))
    for path, button in [
        (f"jobs/{text_job['id']}", "Download predictions"),
        (f"jobs/{text_job['id']}/check", "As CSV"),
        (f"datasets/{labelled}", "Export labels"),
    ]:
        visitor.open(path)
        assert signed_ids(button, "For a spreadsheet") == ["'-abc_123", "'@alice"]
        assert signed_ids(button, "Exact") == ids


def test_a_download_bypasses_the_page_and_its_refusal_does_not(visitor, text_job):
    visitor.expected_refusals = {404}
    visitor.open(f"jobs/{text_job['id']}/check")
    visitor.button("As CSV").first.click()
    with visitor.page.expect_download() as download:
        visitor.confirm("Download")
    assert download.value.url.startswith(f"{visitor.url}/jobs/")

    visitor.pretend("downloads", {"link": "models/model_gone/export?format=onnx"})
    visitor.button("Download model").click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text("There is no model")


def test_a_ticket_opens_one_download_and_nothing_else(composed, text_job, tmp_path):
    address = f"jobs/{text_job['id']}/predictions?format=csv"
    with Stack(tmp_path, **composed.settings, api_key="open-sesame") as locked:
        owner = locked.add_api().api
        link = ok(owner.post("/downloads", json={"address": address}))["link"]
        refused(
            owner.post("/downloads", json={"address": "datasets?limit=1"}), 422, "invalid_input"
        )
        with Api(locked.url) as stranger:
            assert stranger.get(link).text == owner.get(address).text
            for attempt in (
                stranger.get(address),
                stranger.delete(link),
                stranger.get(link.replace("predictions", "report")),
                stranger.get(link.replace("format=csv", "format=json")),
                stranger.get(link.replace("ticket=", "ticket=9")),
                stranger.post("/downloads", json={"address": address}),
            ):
                refused(attempt, 401, "unauthorized")


def test_a_ticket_lasts_a_minute_and_only_under_its_key():
    tickets = Tickets(b"key")
    path, query = f"/{tickets.link('models/m/export?format=onnx', now=1000)}".split("?")
    assert tickets.opens(path, query.encode(), now=1060)
    assert not tickets.opens(path, query.encode(), now=1061)
    assert not Tickets(b"another key").opens(path, query.encode(), now=1000)
