"""A model in production: its traffic, a refresh, promoting that, and undoing it."""

import pytest
from playwright.sync_api import expect

from tests.harness import samples
from tests.harness.api import ok


@pytest.fixture(scope="module")
def wide(composed):
    """A model with the classes of `text_job`, and one more."""
    api = composed.api
    rows = samples.SOURCE_ROWS + [(f"I like {word}", "<b>pets") for word in ("cats", "dogs")]
    source, target = api.upload(samples.table(rows)), api.upload(samples.TARGET_TEXT)
    return api.adapt(source, target, name="with pets", **samples.TEXT_JOB)["model_id"]


def test_traffic_appears_and_a_refresh_starts_from_the_models_page(visitor, composed, wide):
    api = composed.api
    visitor.open(f"models/{wide}")
    visitor.sees("Nothing has called this model yet.")
    ok(api.post("/predict", json={"model": wide, "texts": ["I like cats"] * 60}))
    traffic = visitor.region("Live traffic")
    expect(traffic).to_contain_text("60 items since")
    expect(traffic).to_contain_text("then refresh the model")
    expect(traffic.get_by_role("row").last).to_contain_text("<b>pets, 100%")
    visitor.field("Period").select_option("week")
    expect(traffic.get_by_role("columnheader").first).to_have_text("Week")
    visitor.check_fits_a_phone()

    visitor.choose_file("Refresh it on newer data", samples.table(samples.TARGET_ROWS))
    visitor.field("If that data has labels").select_option("learn")
    visitor.button("Refresh").click()
    visitor.page.wait_for_url("**/#/jobs/*")
    visitor.wait_for_report()
    expect(visitor.page.get_by_role("group", name="Its parent")).to_be_visible()
    report = api.read(f"/jobs/{visitor.current_id}/report")
    assert (report["comparison"]["parent"], report["taught"]) == (wide, len(samples.TARGET_ROWS))
    visitor.follow("Training")
    used = api.read(f"/jobs/{visitor.current_id}")["hardware"]
    expect(visitor.region("Settings")).to_contain_text(f"{used['device']}, {used['precision']}")


def test_an_alias_is_forced_rolled_back_and_safe_from_a_stale_page(
    visitor, composed, text_job, wide
):
    api, narrow = composed.api, text_job["model_id"]
    visitor.expected_refusals = {409}
    ok(api.put("/aliases/desk", json={"model": wide}))
    visitor.open(f"models/{narrow}")
    visitor.field("Alias").fill("desk")
    visitor.button("Set alias").click()
    visitor.confirm("Move")
    visitor.sees("That model lacks classes that 'desk' has now: '<b>pets'.")
    assert api.read("/aliases/desk")["model"] == wide
    visitor.confirm("Move anyway")

    visitor.button("Roll back desk").click()
    visitor.sees("will get with pets at once")
    visitor.confirm("Roll back")
    visitor.page.wait_for_url(f"**/#/models/{wide}")
    expect(visitor.page.get_by_role("heading", level=1)).to_have_text("with pets")
    visitor.page.get_by_text("History of desk").click()
    moves = visitor.region("Use it from code")
    expect(moves.get_by_role("link")).to_have_text(["with pets", "topics", "with pets"])
    expect(visitor.button("Roll back desk")).to_have_count(0)
    visitor.check_fits_a_phone()

    ok(api.put("/aliases/desk", json={"model": narrow, "force": True}))
    visitor.button("Remove desk").click()
    visitor.confirm("Remove")
    visitor.sees("The alias 'desk' has changed")
    ok(api.delete("/aliases/desk", params={"expected": narrow}), 204)
