"""Watching and cancelling jobs, aliases, deleting, and a service that wants a key."""

import pytest
from playwright.sync_api import expect

from tests.harness import samples
from tests.harness.stack import Stack

# Ten classes, which is more than there are number keys.
CLASSES = [f"pattern {letter}" for letter in "abcdefghij"]


@pytest.fixture(scope="module")
def finished(composed):
    images = dict(zip(CLASSES, samples.SOURCE_IMAGES.values(), strict=True))
    source = samples.zipped({f"{label}/0.png": png for label, png in images.items()})
    return composed.api.adapt(
        composed.api.upload(source),
        composed.api.upload(samples.zipped(samples.TARGET_IMAGES), name="dim stripes"),
        name="patterns",
        params={"image_size": 64, "epochs": 1},
        **samples.IMAGE_JOB,
    )


def test_a_running_job_shows_its_losses_and_can_be_cancelled_and_deleted(visitor, composed):
    api = composed.api
    source, target = api.upload(samples.SOURCE_TEXT), api.upload(samples.TARGET_TEXT)
    job_id = api.submit(source, target, name="endless", **samples.ENDLESS_JOB)
    try:
        visitor.open(f"jobs/{job_id}")
        expect(visitor.region("Loss curves").get_by_role("img").first).to_be_visible()
        expect(visitor.region("Progress").get_by_role("status")).to_contain_text("Adapting")
        visitor.button("Cancel").click()
        visitor.confirm("Cancel job")
        visitor.sees("This job was cancelled")
        assert api.read(f"/jobs/{job_id}")["status"] == "cancelled"
    finally:
        api.post(f"/jobs/{job_id}/cancel")

    visitor.follow("Jobs")
    visitor.button("Delete endless").click()
    visitor.page.keyboard.press("Escape")
    visitor.check_fits_a_phone()
    visitor.button("Delete endless").click()
    visitor.confirm("Delete")
    expect(visitor.button("Delete endless")).to_have_count(0)

    visitor.expected_refusals = {404}
    visitor.open(f"jobs/{job_id}")
    visitor.sees("Nothing here")


def test_one_of_many_classes_is_chosen_by_typing(visitor, composed, finished):
    first, second, *_ = composed.api.read(f"/jobs/{finished['id']}/sample")["items"]
    visitor.open(f"jobs/{finished['id']}/check")
    visitor.button("Label 10 random items").press("Enter")
    visitor.sees_pictures("Labelling")
    visitor.page.keyboard.type("N j\n")
    visitor.sees("Item 2 of 10")
    visitor.sees_pictures("Labelling")
    visitor.page.keyboard.press("?")
    visitor.button("Stop here").click()

    visitor.sees("Label 8 random items")
    assert composed.api.read(f"/jobs/{finished['id']}/labels")["labels"] == {
        first["id"]: "pattern j",
        second["id"]: "(none of these)",
    }


def test_a_model_labels_a_whole_dataset(visitor, composed, finished):
    visitor.open(f"models/{finished['model_id']}")
    visitor.choose_file("Label a whole dataset", samples.zipped(samples.stripes(2, 90)))
    visitor.button("Label it").click()
    visitor.sees("images.zip by patterns")
    rows = visitor.download_predictions()
    assert len(rows) == 10 and {row["label"] for row in rows} <= set(CLASSES)
    visitor.check_fits_a_phone()


def test_everything_works_with_an_api_key(visitor, composed, finished, tmp_path):
    visitor.expected_refusals = {401}
    with Stack(tmp_path, **composed.settings, api_key="open-sesame") as locked:
        visitor.url = locked.add_api().url
        visitor.open(f"jobs/{finished['id']}")
        visitor.field("API key").fill("a guess")
        visitor.confirm("Unlock")
        visitor.sees("That key was not accepted")
        visitor.field("API key").fill("open-sesame")
        visitor.page.keyboard.press("Enter")

        visitor.sees_pictures("Least sure items")
        assert visitor.download_predictions() == composed.api.predictions(finished["id"])
        visitor.follow("New job")
        expect(visitor.button("Start adapting")).to_be_visible()
        visitor.page.reload()
        visitor.choose_file("Source", samples.SOURCE_TEXT)
        visitor.sees("I like")

        # As if the service had been given another key while the page was open.
        picture = "a.png", samples.SOURCE_IMAGES["down/0.png"]
        sheet = "labels.csv", b"id,label\ndown/0.png,\n"
        refused = []
        visitor.page.on("response", lambda it: it.status == 401 and refused.append(it.request))
        for path, region, file, button, outcome in [
            ("", "Target", samples.TARGET_TEXT, "Choose files", "We talked about"),
            (f"jobs/{finished['id']}/try", "Try the model", picture, "Choose files", "% sure"),
            (f"jobs/{finished['id']}/check", "Your labels", sheet, "Import labels", "Imported 0"),
        ]:
            visitor.open(path)
            visitor.region(region).wait_for()
            visitor.page.evaluate("sessionStorage.setItem('adaptd.key', 'the old key')")
            visitor.choose_file(region, file, button)
            visitor.field("API key").fill("open-sesame")
            visitor.confirm("Unlock")
            visitor.sees(outcome)
        # A browser would report a large upload's refusal as a lost connection.
        assert {request.method for request in refused} == {"GET"}

        visitor.page.goto(visitor.page.get_by_role("link", name="API").evaluate("it => it.href"))
        visitor.button("Authorize").click()
        visitor.sees("The service's ADAPTD_API_KEY")
        visitor.page.close()


def test_a_model_takes_an_alias_and_is_kept_while_it_has_one(visitor, composed, finished):
    api, model_id = composed.api, finished["model_id"]
    visitor.expected_refusals = {409}
    visitor.open("models")
    visitor.follow("patterns")
    visitor.field("Alias").fill("team/prod")
    visitor.button("Set alias").click()
    visitor.sees_fault("Alias", "letters, digits")
    visitor.field("Alias").fill("shop-floor")
    visitor.button("Set alias").click()
    visitor.sees("-F model=shop-floor")
    assert api.read("/aliases/shop-floor")["model"] == model_id
    visitor.check_fits_a_phone()

    visitor.button("Delete patterns").click()
    visitor.confirm("Delete")
    expect(visitor.page.get_by_role("dialog")).to_contain_text("shop-floor")
    visitor.confirm("Close")

    visitor.button("Remove shop-floor").click()
    expect(visitor.page.get_by_role("dialog")).to_contain_text("will get an error")
    assert api.read("/aliases/shop-floor")["model"] == model_id
    visitor.confirm("Remove")
    visitor.sees(f"-F model={model_id}")
    visitor.button("Delete patterns").click()
    visitor.confirm("Delete")
    visitor.page.wait_for_url("**/#/models")
    assert api.get(f"/models/{model_id}").status_code == 404


def test_a_dataset_can_be_deleted_from_the_list(visitor, composed):
    dataset_id = composed.api.upload(samples.SOURCE_TEXT, name="old notes")
    visitor.open("datasets")
    visitor.button("Delete old notes").click()
    visitor.confirm("Delete")
    expect(visitor.button("Delete old notes")).to_have_count(0)
    assert composed.api.get(f"/datasets/{dataset_id}").status_code == 404
