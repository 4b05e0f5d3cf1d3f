"""Lists, progress and links say what is so, and names and items can be read."""

import io

from PIL import Image
from playwright.sync_api import expect

from tests.harness import samples

COUNT_DOWN = """async (estimates) => {
  const say = (await import("./static/js/job/time-left.js")).countdown();
  return estimates.map((estimate, place) => say(estimate, 5 * place).text);
}"""


def test_the_job_list_follows_a_job_whose_report_link_goes_with_it(visitor, composed, text_job):
    api, request = composed.api, text_job["request"]
    visitor.open("jobs")
    visitor.sees("topics")
    job = api.adapt(request["source"], request["target"], **samples.TEXT_JOB)
    row = visitor.page.get_by_role("row").filter(has=visitor.page.locator(f"[href$={job['id']}]"))
    expect(row).to_contain_text("Done")
    expect(row).not_to_contain_text(job["id"])

    for path, heading, name in [
        (f"models/{job['model_id']}", "Model of", "April"),
        (f"jobs/{job['id']}", "Job of", "März"),
    ]:
        visitor.open(path)
        expect(visitor.page.get_by_role("heading", level=1)).to_contain_text(heading)
        visitor.button("Rename").click()
        visitor.field("Name").fill(name)
        visitor.confirm("Rename")
        expect(visitor.page.get_by_role("heading", level=1)).to_have_text(name)
    visitor.open(f"models/{job['model_id']}")
    expect(visitor.page.get_by_role("link", name="Read it")).to_be_visible()

    visitor.expected_refusals = {404}
    api.delete(f"/jobs/{job['id']}")
    api.put(f"/aliases/{'w' * 100}", json={"model": job["model_id"]})
    visitor.page.reload()
    visitor.sees("Deleted with its job")
    visitor.check_fits_a_phone()
    visitor.follow("Models")
    visitor.sees("Every finished job leaves")
    visitor.check_fits_a_phone()


def test_a_retry_and_a_late_cancel_are_told(visitor, text_job):
    path = f"jobs/{text_job['id']}"
    progress = {"stage": "encode", "fraction": 0.81, "eta_seconds": None}
    visitor.pretend(path, text_job | {"status": "running", "attempt": 2, "progress": progress})
    message = "The job will start again, because its worker stopped answering."
    event = {"seq": 1, "type": "warning", "code": "retrying", "message": message}
    visitor.pretend(f"{path}/events?after=0", {"items": [event], "next": None})
    visitor.open(path)
    visitor.sees("this is attempt 2. The last crash came because its worker stopped answering.")
    visitor.sees("Running for")
    expect(visitor.page.get_by_role("progressbar")).to_have_js_property("position", -1)

    visitor.button("Cancel").click()
    visitor.confirm("Cancel job")
    visitor.sees("Too late to cancel: the job had already succeeded.")


def test_time_left_falls_unless_the_page_says_that_the_job_is_late(visitor):
    visitor.open()
    assert visitor.page.evaluate(COUNT_DOWN, [3, 60, 55, 58, None, 80, 75]) == [
        None,
        None,
        "about 55 seconds left",
        "about 50 seconds left",
        "about 45 seconds left",
        "about 40 seconds left",
        "about 75 seconds left, longer than first thought",
    ]


def test_a_long_text_opens_whole_and_a_tall_image_keeps_its_frame(visitor, composed):
    text = "A long story. " * 300 + "The end."
    visitor.open(f"datasets/{composed.api.upload(samples.table([[text]], ['text']))}")
    visitor.page.get_by_role("button", name="Open item").click()
    expect(visitor.page.get_by_role("dialog").get_by_role("blockquote")).to_have_text(text)
    visitor.confirm("Close")

    Image.new("RGB", (20, 2000)).save(tall := io.BytesIO(), "PNG")
    visitor.open(f"datasets/{composed.api.upload(('tall.png', tall.getvalue()))}")
    visitor.sees_pictures("Items")
    frame = visitor.region("Items").get_by_role("figure").bounding_box()
    assert frame["height"] < 1.5 * frame["width"]
