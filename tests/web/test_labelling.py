"""The labelling screen, the list of labels, and the way from `needs_labels` to a good model."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.harness import samples

NO_CLASS = "(none of these)"


@pytest.fixture(scope="module")
def ratings(composed):
    """A job whose classes are -1, 0 and 1, and whose texts are longer than an excerpt."""
    api = composed.api
    source = [(text, place % 3 - 1) for place, (text, _) in enumerate(samples.SOURCE_ROWS)]
    target = [[f"{text}{', and so on' * 200}. The end."] for text in samples.TARGET_TEXTS]
    return api.adapt(
        api.upload(samples.table(source)),
        api.upload(samples.table(target, ["text"])),
        **samples.TEXT_JOB | {"params": {"max_tokens": 16}},
    )


@pytest.fixture
def stored(composed, ratings):
    """Reads the labels of `ratings`, which each test starts without."""
    api, path = composed.api, f"/jobs/{ratings['id']}/labels"
    api.put(path, json={"labels": dict.fromkeys(api.read(path)["labels"])})
    return lambda: api.read(path)["labels"]


@pytest.fixture
def sample(composed, ratings):
    return composed.api.read(f"/jobs/{ratings['id']}/sample")["items"]


def start_round(visitor, job):
    visitor.open(f"jobs/{job['id']}/check")
    visitor.button("Label 12 random items").click()


def sees_whole(visitor, item):
    visitor.sees_item(f"{samples.TARGET_TEXTS[item['index']]}{', and so on' * 200}. The end.")


def test_every_answer_is_the_one_meant_and_can_be_changed_later(visitor, ratings, stored, sample):
    ids = [item["id"] for item in sample]
    start_round(visitor, ratings)
    for item, key in zip(sample, "10a?", strict=False):
        sees_whole(visitor, item)
        visitor.page.keyboard.press(key)
    sees_whole(visitor, sample[4])
    visitor.button("0").dblclick()
    sees_whole(visitor, sample[5])
    visitor.button("Add a class…").click()
    visitor.field("Name of the class").fill("sarcasm")
    visitor.confirm("Add and use it")
    expect(visitor.button("sarcasm")).to_be_visible()
    visitor.check_fits_a_phone()
    visitor.button("Stop here").click()
    visitor.sees("Measured on 6 random items")
    answers = dict(zip(ids, ["1", "0", "-1", NO_CLASS, "0", "sarcasm"], strict=False))
    assert stored() == answers

    visitor.field(f"Label of {ids[0]}").select_option("-1")
    visitor.field(f"Label of {ids[5]}").select_option(label="No label")
    visitor.sees("Measured on 5 random items")
    del answers[ids[5]]
    assert stored() == answers | {ids[0]: "-1"}
    visitor.check_fits_a_phone()


def test_answers_given_offline_are_kept_and_sent(visitor, ratings, stored, sample):
    page, tray = visitor.page, visitor.page.get_by_role("complementary")
    saving = f"{visitor.url}/datasets/*/labels"
    visitor.expected_refusals = {0}
    start_round(visitor, ratings)

    def answer_offline(item):
        page.route(saving, lambda route: route.abort())
        sees_whole(visitor, item)
        page.keyboard.press("1")
        expect(tray).to_contain_text("1 answer not saved yet")
        assert visitor.is_warned_on_leaving and item["id"] not in stored()

    answer_offline(sample[0])
    page.unroute(saving)
    expect(tray).to_be_empty()
    assert stored() == {sample[0]["id"]: "1"} and not visitor.is_warned_on_leaving

    answer_offline(sample[1])
    page.on("dialog", lambda warning: warning.accept())
    page.goto("about:blank")
    page.unroute(saving)
    visitor.open(f"jobs/{ratings['id']}/check")
    visitor.sees("Measured on 2 random items")


def test_labels_go_out_and_come_back_as_csv(visitor, ratings, stored, sample):
    first, second = (item["id"] for item in sample[:2])
    visitor.expected_refusals = {422}
    visitor.open(f"datasets/{ratings['request']['target']}")
    sheet = samples.table([(first, "1"), (second, "irony")], ("id", "label"))
    visitor.choose_file("Your labels", sheet, "Import labels")
    expect(visitor.page.get_by_role("alert")).to_contain_text("'irony' is not a class")
    assert stored() == {}

    visitor.field("New classes").fill("irony")
    visitor.confirm("Import with these classes")
    expect(visitor.field(f"Label of {second}")).to_have_value("irony")
    rows = csv.DictReader(io.StringIO(visitor.download("Export labels").decode("utf-8-sig")))
    assert {row["id"]: row["label"] for row in rows} == stored() == {first: "1", second: "irony"}


def test_from_needs_labels_to_a_refined_and_measured_model(visitor, composed):
    page, api = visitor.page, composed.api
    # This source says nothing about its classes, so only labels on the target can help.
    source = [(f"Form {number} was filed", ("food", "sport")[number % 2]) for number in range(24)]
    days = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
    truth = {f"{text} on {day}": label for text, label in samples.TARGET_ROWS for day in days}
    first = api.adapt(
        api.upload(samples.table(source)),
        api.upload(samples.table([[text] for text in truth], ["text"])),
        backbone=samples.MINILM,
    )

    def label(kind):
        button = page.get_by_role("button", name=f"{kind} items")
        size = int(button.inner_text().split()[1])
        button.click()
        for place in range(size):
            visitor.sees(f"Item {place + 1} of {size}")
            text = visitor.region("Labelling").get_by_role("blockquote").inner_text()
            page.keyboard.press({"food": "1", "sport": "2"}[truth[text]])
        return size

    def sees_due(step):
        expect(page.locator("[aria-current=step] h3")).to_have_text(step)

    visitor.open(f"jobs/{first['id']}")
    expect(visitor.region("Verdict")).to_contain_text("Needs labels")
    visitor.follow("Label a few items")
    sees_due("Teach")
    assert label("chosen") == 25
    sees_due("Refine")
    visitor.button("Refine the model").click()
    sees_due("Measure")
    label("random")

    expect(visitor.region("Precision and recall of each class")).to_contain_text("sport")
    refined = visitor.current_id
    measured, curve = (api.read(f"/jobs/{refined}/{part}") for part in ("labels", "curve"))
    assert refined != first["id"] and measured["measured"]["accuracy"] >= 0.9
    expect(page.get_by_role("group", name="Learning curve").get_by_role("link")).to_have_text(
        ["0 labels", "25 labels"]
    )
    visitor.sees(curve["advice"])
    visitor.check_fits_a_phone()
    visitor.follow("Report")
    expect(visitor.region("Verdict").locator(".badge")).to_have_text(["Refined"])
    expect(visitor.region("Switch to this model")).to_be_visible()
