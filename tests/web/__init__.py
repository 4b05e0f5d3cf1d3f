import pytest

pytest.register_assert_rewrite("tests.web.browser", "tests.web.visitor")
