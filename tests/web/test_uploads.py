import io

import openpyxl
from playwright.sync_api import expect

from tests.client.conftest import write_files
from tests.harness import samples


def test_a_dropped_folder_of_over_a_thousand_files_arrives_whole(visitor, composed, tmp_path):
    png = samples.SOURCE_IMAGES["down/0.png"]
    paths = [f"{label}/{number}.png" for label in ("größer", "kleiner") for number in range(510)]
    visitor.open()
    visitor.drop("Source", write_files(tmp_path / "many", dict.fromkeys(paths, png)))

    visitor.sees("1,020 images, 2 classes")
    visitor.follow("many")
    visitor.page.wait_for_url("**/#/datasets/*")
    items = composed.api.read(f"/datasets/{visitor.current_id}/items", limit=1000)["items"]
    assert [item["id"] for item in items] == paths[:1000]
    expect(visitor.region("Items").get_by_role("figure")).to_have_count(24)
    visitor.button("Show more").click()
    expect(visitor.region("Items").get_by_role("figure")).to_have_count(48)


def test_columns_can_be_named_when_a_table_is_ambiguous_or_misread(visitor, composed):
    visitor.expected_refusals = {422}
    rows = [(text, f"They said that {text}", label) for text, label in samples.SOURCE_ROWS]
    source = visitor.region("Source")
    visitor.open()
    table = samples.table(rows, ("mine", "theirs", "label"), "two.csv")
    visitor.choose_file("Source", table)
    visitor.sees_fault("Text column", "could be the text")

    release = visitor.hold("POST", "datasets")
    visitor.choose_file("Source", table)
    visitor.follow("Jobs")
    expect(visitor.page.get_by_role("complementary")).to_contain_text("two.csv")
    release()
    visitor.follow("Go back to it")
    expect(source).to_contain_text("could be the text")
    visitor.field("Text column").select_option("mine")
    visitor.button("Read it this way").click()
    expect(source).to_contain_text("text from “mine”")
    expect(source.get_by_role("blockquote").first).to_contain_text("I like")

    visitor.page.reload()
    source.get_by_text("Change how it is read").click()
    visitor.field("Text column").select_option("theirs")
    visitor.choose_file("Source", table, "Choose the files again")
    expect(source.get_by_role("blockquote").first).to_contain_text("They said that")

    def readings():
        return [it["name"] for it in composed.api.read("/datasets")["items"]].count("two.csv")

    offered = visitor.page.locator("[name=second_source] option", has_text="two.csv")
    assert readings() == offered.count() == 2
    visitor.button("Delete the earlier reading").click()
    visitor.confirm("Delete")
    expect(visitor.button("Delete the earlier reading")).to_have_count(0)
    assert readings() == offered.count() == 1


def test_a_sheet_an_encoding_and_the_labels_of_images_are_picked_from_lists(visitor):
    def read_again(region, field, option):
        visitor.region(region).get_by_text("Change how it is read").click()
        visitor.region(region).get_by_label(field).select_option(option)
        visitor.region(region).get_by_role("button", name="Read it this way").click()

    book, workbook = openpyxl.Workbook(), io.BytesIO()
    for sheet, word in ((book.active, "first"), (book.create_sheet("later"), "second")):
        for row in [("text", "label"), (f"on the {word} sheet", "a"), ("and more", "b")]:
            sheet.append(row)
    book.save(workbook)
    visitor.open()
    visitor.choose_file("Source", ("book.xlsx", workbook.getvalue()))
    read_again("Source", "Sheet", "later")
    visitor.sees("on the second sheet")

    visitor.choose_file("Target", ("lines.csv", "text\nκαλή μέρα\n".encode("cp1253")))
    read_again("Target", "Encoding", "cp1251")
    visitor.sees("καλή μέρα".encode("cp1253").decode("cp1251"))
    read_again("Target", "Id column", "none")
    expect(visitor.region("Target").get_by_label("Id column")).to_be_hidden()
    visitor.region("Target").get_by_text("Change how it is read").wait_for()
    visitor.page.reload()
    expect(visitor.region("Target").get_by_label("Encoding")).to_have_value("cp1251")
    expect(visitor.region("Target").get_by_label("Id column")).to_have_value("none")

    images = {f"{place}.png": png for place, png in enumerate(samples.SOURCE_IMAGES.values())}
    rows = [(name, "ab"[place % 2], "xyX"[place % 3]) for place, name in enumerate(images)]
    _, labels = samples.table(rows, ("file", "label", "grade"))
    visitor.region("Source").get_by_role("button", name="Replace").click()
    visitor.choose_file("Source", samples.zipped(images | {"labels.csv": labels}))
    read_again("Source", "Label column", "grade")
    visitor.sees("were merged (see “Case of labels”)")
    read_again("Source", "Case of labels", "true")
    visitor.sees("10 images, 3 classes")
    expect(visitor.region("Source").get_by_label("Label column")).to_have_value("grade")
    expect(visitor.region("Source").get_by_label("Id column")).to_contain_text("file")


def test_an_upload_stays_in_sight_and_never_replaces_a_later_choice(visitor, composed, tmp_path):
    chosen = composed.api.upload(samples.SOURCE_TEXT, name="chosen instead")
    source, tray = visitor.region("Source"), visitor.page.get_by_role("complementary")
    visitor.open()
    release = visitor.hold("POST", "datasets")
    visitor.choose_file("Source", samples.table(samples.SOURCE_ROWS, name="slow.csv"))
    visitor.follow("Jobs")
    expect(tray).to_contain_text("slow.csv")
    assert visitor.is_warned_on_leaving
    visitor.follow("New job")
    expect(source.get_by_role("progressbar")).to_be_visible()

    visitor.open(f"datasets/{chosen}")
    visitor.button("Use as source").click()
    expect(source).to_contain_text("chosen instead")
    release()
    expect(tray).to_contain_text("slow.csv is uploaded")
    assert not visitor.is_warned_on_leaving
    visitor.page.reload()
    expect(source.get_by_role("link")).to_have_text("chosen instead")

    (tmp_path / "dropped.csv").write_bytes(samples.SOURCE_TEXT[1])
    visitor.drop("Source", tmp_path / "dropped.csv", onto="12 texts")
    expect(source.get_by_role("link")).to_have_text("dropped.csv")
    visitor.button("Replace").click()
    expect(source.get_by_label("earlier upload")).to_contain_text("dropped.csv")


def test_the_page_says_why_two_datasets_cannot_start_a_job(visitor, composed):
    visitor.expected_refusals = {422}
    images = composed.api.upload(samples.zipped(samples.TARGET_IMAGES))
    visitor.open()
    visitor.choose_file("Source", ("broken.zip", b"PK\x03\x04 and then nothing"))
    expect(visitor.region("Source").get_by_role("alert")).to_contain_text("broken.zip")

    visitor.choose_file("Source", samples.TARGET_TEXT)
    visitor.sees("The source has no labels")

    visitor.button("Replace").click()
    visitor.choose_file("Source", samples.table(samples.SOURCE_ROWS[:4]))
    visitor.sees("The source has only the class “food”")

    visitor.button("Replace").click()
    visitor.choose_file("Source", samples.SOURCE_TEXT)
    visitor.region("Target").get_by_label("earlier upload").select_option(images)
    visitor.region("Target").get_by_role("button", name="Use", exact=True).click()
    visitor.sees("The source holds texts but the target holds images")
    expect(visitor.button("Start adapting")).to_be_disabled()

    visitor.page.reload()
    visitor.sees("The source holds texts but the target holds images")
    visitor.check_fits_a_phone()
