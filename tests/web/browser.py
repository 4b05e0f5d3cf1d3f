"""A real Chromium on a real service. Any console error or outside request fails the test."""

import re
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.harness.processes import PATIENCE_SECONDS
from tests.harness.servers import program
from tests.web.visitor import Visitor

# No answer at all counts as status 0.
_REFUSAL = re.compile(r"Failed to load resource: (?:.* status of (\d+)|net::ERR_)")
# Chromium's own calls home. Playwright switches off the rest.
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--disable-sync"]


@contextmanager
def chromium():
    executable = program("chromium")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=FLAGS)


@contextmanager
def visit(browser, url):
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        visitor, errors, hosts = Visitor(page, url), [], set()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("request", lambda it: hosts.add(urlsplit(it.url.removeprefix("blob:")).netloc))
        yield visitor

    # Chromium logs every refusal, even one that the page goes on to explain.
    refusals = [_REFUSAL.match(text) for text in errors]
    assert [text for text, refusal in zip(errors, refusals, strict=True) if not refusal] == []
    assert {int(refusal[1] or 0) for refusal in refusals} == visitor.expected_refusals
    assert hosts == {urlsplit(visitor.url).netloc}
