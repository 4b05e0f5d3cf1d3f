from playwright.sync_api import expect

from tests.client.conftest import write_files
from tests.harness import samples


def test_a_dropped_folder_of_over_a_thousand_files_arrives_whole(visitor, embedded, tmp_path):
    png = samples.SOURCE_IMAGES["down/0.png"]
    paths = [f"{label}/{number}.png" for label in ("größer", "kleiner") for number in range(510)]
    visitor.open()
    visitor.drop("Source", write_files(tmp_path / "many", dict.fromkeys(paths, png)))

    visitor.sees("1,020 images, 2 classes")
    visitor.follow("many")
    visitor.page.wait_for_url("**/#/datasets/*")
    items = embedded.api.read(f"/datasets/{visitor.current_id}/items", limit=1000)["items"]
    assert [item["id"] for item in items] == paths[:1000]
    expect(visitor.region("Items").get_by_role("figure")).to_have_count(24)
    visitor.button("Show more").click()
    expect(visitor.region("Items").get_by_role("figure")).to_have_count(48)


def test_columns_can_be_named_when_a_table_is_ambiguous_or_misread(visitor, embedded):
    visitor.expected_refusals = {422}
    rows = [(text, f"They said that {text}", label) for text, label in samples.SOURCE_ROWS]
    source = visitor.region("Source")
    visitor.open()
    visitor.choose_file("Source", samples.table(rows, ("mine", "theirs", "label"), "two.csv"))
    expect(source.get_by_role("alert")).to_contain_text("theirs")

    visitor.field("Text column").fill("mine")
    visitor.field("Text column").press("Enter")
    expect(source).to_contain_text("text from “mine”")
    # Reading again deletes this dataset, so a preview still on its way would be refused.
    expect(source.get_by_role("blockquote").first).to_contain_text("I like")

    source.get_by_text("Change columns").click()
    visitor.field("Text column").fill("theirs")
    visitor.button("Read with these columns").click()
    expect(source.get_by_role("blockquote").first).to_contain_text("They said that")
    assert [it["name"] for it in embedded.api.read("/datasets")["items"]].count("two.csv") == 1


def test_the_page_says_why_two_datasets_cannot_start_a_job(visitor, embedded):
    visitor.expected_refusals = {422}
    images = embedded.api.upload(samples.zipped(samples.TARGET_IMAGES))
    visitor.open()
    visitor.choose_file("Source", ("broken.zip", b"PK\x03\x04 and then nothing"))
    expect(visitor.region("Source").get_by_role("alert")).to_contain_text("broken.zip")

    visitor.choose_file("Source", samples.TARGET_TEXT)
    visitor.sees("The source has no labels")

    visitor.button("Replace").click()
    visitor.choose_file("Source", samples.SOURCE_TEXT)
    visitor.region("Target").get_by_label("earlier upload").select_option(images)
    visitor.region("Target").get_by_role("button", name="Use", exact=True).click()
    visitor.sees("The source holds texts but the target holds images")
    expect(visitor.button("Start adapting")).to_be_disabled()

    visitor.page.reload()
    visitor.sees("The source holds texts but the target holds images")
    visitor.check_fits_a_phone()
