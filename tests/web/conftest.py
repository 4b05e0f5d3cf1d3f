import pytest

from tests.web.browser import chromium, visit


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visitor(browser, embedded):
    with visit(browser, embedded.url) as visitor:
        yield visitor
