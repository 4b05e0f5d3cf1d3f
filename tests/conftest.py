"""Running services, shared by the whole session. A test that harms one builds its own `Stack`.

Postgres and Redis are started from their programs, unless ADAPTD_TEST_DATABASE_URL (of a role that
may create databases) and ADAPTD_TEST_BROKER_URL name servers to use.
"""

import os

import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness.servers import Postgres, Redis, fresh_database  # noqa: E402
from tests.harness.stack import Stack  # noqa: E402


def _server_url(variable, kind, tmp_path_factory):
    if url := os.environ.get(variable):
        yield url
    else:
        with kind(tmp_path_factory.mktemp(kind.__name__)) as server:
            yield server.url


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    yield from _server_url("ADAPTD_TEST_DATABASE_URL", Postgres, tmp_path_factory)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    yield from _server_url("ADAPTD_TEST_BROKER_URL", Redis, tmp_path_factory)


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """`adaptd serve`."""
    with Stack(tmp_path_factory.mktemp("embedded")) as stack:
        stack.serve()
        yield stack


@pytest.fixture(scope="session")
def composed(tmp_path_factory, postgres_url, redis_url):
    """What `docker compose up` runs."""
    folder = tmp_path_factory.mktemp("composed")
    with (
        fresh_database(postgres_url) as database_url,
        Stack(folder, database_url=database_url, broker_url=redis_url) as stack,
    ):
        stack.add_worker()
        stack.add_api()
        yield stack


@pytest.fixture(scope="session", params=["embedded", "composed"])
def stack(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def api(stack):
    return stack.api


def pytest_configure(config):
    config.addinivalue_line("markers", "exhaustive: left out unless -m names it")


def pytest_collection_modifyitems(config, items):
    if "exhaustive" not in config.option.markexpr:
        left_out = [item for item in items if item.get_closest_marker("exhaustive")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]
