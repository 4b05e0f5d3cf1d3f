"""Chromium's tests use Postgres and Redis with a separate worker, Firefox's `adaptd serve`."""

import pytest

from tests.harness import samples
from tests.web.browser import chromium, visit


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser, composed):
    with visit(browser, composed.url) as visitor:
        yield visitor


@pytest.fixture(scope="package")
def text_job(composed):
    """A finished job that tests leave as it is. A spreadsheet would run two of its ids."""
    api, ids = composed.api, ["-abc_123", "@alice", *"abcdefghij"]
    target = samples.table(zip(ids, samples.TARGET_TEXTS, strict=True), ("id", "text"))
    return api.adapt(
        api.upload(samples.SOURCE_TEXT), api.upload(target), name="topics", **samples.TEXT_JOB
    )
