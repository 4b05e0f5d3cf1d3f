"""The steps a person takes on the page, found by the names that a screen reader would say."""

import csv
import io
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.harness.processes import wait_until

PHONE = {"width": 360, "height": 740}


class Visitor:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.expected_refusals = set()

    def open(self, fragment=""):
        self.page.goto(f"{self.url}/#/{fragment}")

    @property
    def current_id(self):
        return self.page.url.split("/")[5]

    def region(self, name):
        return self.page.get_by_role("region", name=name)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def confirm(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def sees_pictures(self, region):
        picture = self.region(region).get_by_role("img").first
        expect(picture).to_be_visible()
        expect(picture).not_to_have_js_property("naturalWidth", 0)

    def choose_file(self, region, file, button="Choose files"):
        name, content = file
        with self.page.expect_file_chooser() as chooser:
            self.region(region).get_by_role("button", name=button).press("Enter")
        chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})

    def choose_folder(self, region, folder):
        with self.page.expect_file_chooser() as chooser:
            self.region(region).get_by_role("button", name="Choose a folder").click()
        chooser.value.set_files(folder)

    def drop(self, region, path, onto="Drop files"):
        """Playwright has no call for dragging a folder in from the desktop, but Chromium has."""
        box = self.region(region).get_by_text(onto).first.bounding_box()
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        devtools = self.page.context.new_cdp_session(self.page)
        for step in ("dragEnter", "dragOver", "drop"):
            event = {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
            devtools.send("Input.dispatchDragEvent", event)

    def open_options(self):
        self.page.get_by_text("Options", exact=True).click()

    def open_form(self, source, target):
        """The form for a new job, with two earlier uploads chosen."""
        self.open()
        for region, dataset_id in (("Source", source), ("Target", target)):
            self.region(region).get_by_label("earlier upload").select_option(dataset_id)
            self.region(region).get_by_role("button", name="Use", exact=True).click()

    def sees_fault(self, label, text):
        control = self.field(label)
        expect(control).to_have_accessible_error_message(re.compile(re.escape(text)))
        expect(control).to_be_focused()
        expect(control).to_be_in_viewport()

    def sees_item(self, text):
        expect(self.region("Labelling").get_by_role("blockquote")).to_have_text(text)

    def hold(self, method, path):
        """Keeps such requests on their way. Returns a function that lets them go on."""
        held, pattern = [], f"{self.url}/{path}"

        def keep(route):
            held.append(route) if route.request.method == method else route.fallback()

        def release():
            wait_until(lambda: self.page.wait_for_timeout(1) or held, f"{method} {path}")
            for route in held:
                route.continue_()
            self.page.unroute(pattern, keep)

        self.page.route(pattern, keep)
        return release

    def pretend(self, path, document):
        """Answers with `document`, as it is at the time, for states that are costly to reach."""
        self.page.route(f"{self.url}/{path}", lambda route: route.fulfill(json=document))

    @property
    def is_warned_on_leaving(self):
        return self.page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    def start_job(self, backbone, method=None, **fields):
        expect(self.button("Start adapting")).to_be_enabled()
        self.open_options()
        self.field("Backbone").fill(backbone)
        if method:
            self.field("Method").select_option(method)
        for name, value in fields.items():
            self.field(name.replace("_", " ").capitalize()).fill(str(value))
        self.button("Start adapting").click()
        self.page.wait_for_url("**/#/jobs/*")
        return self.current_id

    def wait_for_report(self):
        outcome = self.region("Verdict").or_(self.page.get_by_role("alert"))
        expect(outcome).to_be_visible()
        assert self.region("Verdict").is_visible(), outcome.inner_text()

    def download(self, name):
        with self.page.expect_download() as download:
            self.button(name).click()
        return Path(download.value.path()).read_bytes()

    def download_predictions(self):
        text = self.download("Download predictions").decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    def check_fits_a_phone(self):
        wide = self.page.viewport_size
        self.page.set_viewport_size(PHONE)
        wait_until(lambda: self.page.evaluate("innerWidth") == PHONE["width"], "the narrow window")
        assert self.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        self.page.set_viewport_size(wide)
