"""From upload to prediction, for each modality."""

import io
import zipfile

from playwright.sync_api import expect

from tests.client.conftest import write_files
from tests.harness import samples

MARKUP = "<script>alert(1)</script><img src=x>"


def test_texts_from_upload_to_prediction(visitor, composed):
    page, api = visitor.page, composed.api
    renamed = {"food": MARKUP, "sport": "sport"}
    source = samples.table([(text, renamed[label]) for text, label in samples.SOURCE_ROWS])
    truth = {f"{text} <b>today</b>": renamed[label] for text, label in samples.TARGET_ROWS}

    visitor.open()
    expect(visitor.button("Start adapting")).to_be_disabled()
    visitor.choose_file("Source", source)
    visitor.choose_file("Target", samples.table([[text] for text in truth], ["text"], "<i>.csv"))
    expect(visitor.region("Source")).to_contain_text("12 texts, 2 classes")
    expect(visitor.region("Source")).to_contain_text(MARKUP)
    expect(visitor.region("Target")).to_contain_text("<b>today</b>")
    assert (visitor.field("Max tokens").count(), visitor.field("Image size").count()) == (1, 0)
    job_id = visitor.start_job(samples.MINILM)

    visitor.wait_for_report()
    report = api.read(f"/jobs/{job_id}/report")
    expect(page.get_by_role("heading", level=1)).to_have_text("texts.csv → <i>.csv")
    expect(page.get_by_role("region").first).to_contain_text(report["reason"].split("\n")[0])
    expect(visitor.region("What your target holds")).to_contain_text(MARKUP)
    expect(visitor.region("Least sure items")).to_contain_text("<b>today</b>")
    expect(visitor.region("What was tried").locator("tbody tr")).to_have_count(
        len(report["candidates"])
    )
    expect(page.locator("main").locator("script, img, b, i")).to_have_count(0)
    visitor.check_fits_a_phone()
    predictions = visitor.download_predictions()
    assert predictions == api.predictions(job_id)
    assert [row["label"] for row in predictions] == list(truth.values())

    visitor.follow("Teach and measure")
    visitor.button("Label 12 random items").press("Enter")
    keys = {it: visitor.button(it).get_attribute("aria-keyshortcuts") for it in renamed.values()}
    sample = api.read(f"/jobs/{job_id}/sample")["items"]
    answers = [truth[item["text"]] for item in sample]
    wrong = [next(label for label in keys if label != right) for right in answers]
    visitor.sees_item(sample[0]["text"])
    page.keyboard.press(keys[wrong[0]])
    page.keyboard.press("ArrowLeft")
    visitor.sees(f"you said {wrong[0]}")
    answers[-3:] = wrong[-3:]
    for item, answer in zip(sample, answers, strict=True):
        visitor.sees_item(item["text"])
        page.keyboard.press(keys[answer])
    expect(page.get_by_role("group", name="Measured accuracy").locator("strong")).to_have_text(
        "75%"
    )
    expect(page.get_by_role("group", name="Confusion matrix")).to_contain_text(MARKUP)
    assert api.read(f"/jobs/{job_id}/labels")["labels"] == {
        item["id"]: answer for item, answer in zip(sample, answers, strict=True)
    }
    visitor.check_fits_a_phone()

    visitor.follow("Try it")
    visitor.field("Text").fill("A bowl of noodle soup")
    visitor.button("Predict").click()
    expect(page.get_by_role("status").locator("strong")).to_have_text(MARKUP)


def test_images_from_upload_to_prediction(visitor, composed, tmp_path):
    page, api = visitor.page, composed.api
    visitor.open()
    visitor.choose_folder("Source", write_files(tmp_path / "bright", samples.SOURCE_IMAGES))
    visitor.choose_file("Target", samples.zipped(samples.TARGET_IMAGES | {"down/torn.png": b""}))
    visitor.sees_pictures("Source")
    expect(visitor.region("Target")).to_contain_text("down/torn.png")
    job_id = visitor.start_job(
        samples.IMAGE_JOB["backbone"], "self_training", epochs=2, image_size=64
    )

    visitor.wait_for_report()
    job, report = api.read(f"/jobs/{job_id}"), api.read(f"/jobs/{job_id}/report")
    assert (job["request"]["method"], job["request"]["params"]["epochs"]) == ("self_training", 2)
    assert report["measured"]["accuracy"] == 1
    expect(page.get_by_role("group", name="Measured accuracy")).to_contain_text("100%")
    expect(page.get_by_role("group", name="Confusion matrix").locator("tbody td")).to_have_text(
        ["5", "", "", "5"]
    )
    expect(page.get_by_role("img", name="After adaptation").locator("circle")).to_have_count(20)
    visitor.sees_pictures("Least sure items")
    visitor.check_fits_a_phone()
    bundle = visitor.download("Download model")
    assert "manifest.json" in zipfile.ZipFile(io.BytesIO(bundle)).namelist()

    visitor.follow("Training")
    expect(visitor.region("Loss curves").get_by_role("img").first).to_be_visible()

    visitor.follow("Try it")
    visitor.expected_refusals = {422}
    folder = {".DS_Store": b"\0", "a.png": b"torn", "b.png": samples.stripes(2, 130)["down/0.png"]}
    visitor.choose_folder("Try the model", write_files(tmp_path / "new", folder))
    expect(page.get_by_role("status").locator("strong")).to_have_text("down")
    expect(page.get_by_role("status")).to_contain_text("new/a.png")
    expect(page.get_by_role("status")).not_to_contain_text("DS_Store")
    visitor.check_fits_a_phone()
