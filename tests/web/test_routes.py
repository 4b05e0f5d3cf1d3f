import pytest


@pytest.mark.parametrize("path", ["/", "/static/index.html", "/static/js/main.js"])
def test_the_page_may_load_nothing_but_its_own_files(composed, path):
    response = composed.api.get(path)
    policy = dict(
        rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; ")
    )
    assert response.status_code == 200
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == "'self'"
