"""The main journey in a stock Firefox, which Playwright cannot drive and Marionette can."""

import csv

import pytest
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.marionette import Marionette

from tests.client.conftest import write_files
from tests.harness import samples
from tests.harness.processes import PATIENCE_SECONDS, free_port, wait_until
from tests.harness.servers import program


class Firefox(Marionette):
    def find(self, xpath):
        def found():
            try:
                return self.find_element("xpath", xpath)
            except (NoSuchElementException, StaleElementException):
                return None

        return wait_until(found, xpath)

    def sees(self, text):
        return self.find(f"//*[text()[contains(., '{text}')]]")

    def press(self, name):
        self.find(f"//*[self::button or self::a or self::summary][text()='{name}']").click()

    def type(self, label, text):
        self.find(f"//*[@id=//label[text()='{label}']/@for]").send_keys(text)


@pytest.fixture
def firefox(tmp_path):
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    prefs |= {"network.dns.disabled": True, "network.proxy.type": 0}  # no calls home
    browser = Firefox(
        bin=program("firefox-esr"),
        port=free_port(),
        headless=True,
        prefs=prefs,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
        startup_timeout=PATIENCE_SECONDS,
    )
    try:
        browser.start_session({"strictFileInteractability": False})
        yield browser
    finally:
        browser.cleanup()


def test_from_upload_to_a_refined_model_and_its_predictions(firefox, embedded, tmp_path):
    api = embedded.api
    files = {"Source.csv": samples.SOURCE_TEXT[1], "Target.csv": samples.TARGET_TEXT[1]}
    folder = write_files(tmp_path / "uploads", files)
    firefox.navigate(embedded.url)
    for side in ("Source", "Target"):
        chooser = firefox.find(f"//*[@aria-label='{side}']//input[@multiple]")
        chooser.send_keys(str(folder / f"{side}.csv"))
    firefox.sees("Ready.")
    firefox.press("Options")
    firefox.type("Backbone", samples.MINILM)
    firefox.type("Job name", "in Firefox")
    firefox.press("Start adapting")

    firefox.sees("Estimated accuracy on your target")
    job_id = firefox.get_url().split("/")[5]
    firefox.press("Download predictions")
    saved = tmp_path / "in Firefox.csv"
    wait_until(lambda: saved.exists() and saved.stat().st_size, "the download")
    assert list(csv.DictReader(saved.read_text().splitlines())) == api.predictions(job_id)

    firefox.press("Teach and measure")
    firefox.press("Label 12 random items")
    truth, sample = dict(samples.TARGET_ROWS), api.read(f"/jobs/{job_id}/sample")["items"]
    for item in sample:
        firefox.sees(item["text"])
        key = {"food": "1", "sport": "2"}[truth[item["text"]]]
        firefox.actions.sequence("key", "keyboard").send_keys(key).perform()
    firefox.sees("Measured on 12 random items")
    stored = api.read(f"/jobs/{job_id}/labels")["labels"]
    assert stored == {item["id"]: truth[item["text"]] for item in sample}

    firefox.press("Refine the model")
    firefox.sees("What your labels have gained")
    firefox.press("Try it")
    firefox.type("Text", "A bowl of noodle soup")
    firefox.press("Predict")
    assert firefox.find("//*[@role='status']//strong").text == "food"
