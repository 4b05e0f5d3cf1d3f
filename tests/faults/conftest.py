"""Faults in real processes. The slower ones run only with `pytest tests/faults -m exhaustive`."""

import pytest

from tests.faults.deployment import Deployment
from tests.harness.servers import Postgres, Redis


@pytest.fixture(scope="package")
def running_embedded(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("faults-embedded")) as deployment:
        yield deployment.start()


@pytest.fixture(scope="package")
def running_composed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults-composed")
    with (
        Postgres(folder) as postgres,
        Redis(folder) as redis,
        Deployment(folder, postgres, redis) as deployment,
    ):
        yield deployment.start()


@pytest.fixture(params=["embedded", "composed"])
def service(request):
    deployment = request.getfixturevalue(f"running_{request.param}")
    yield deployment
    deployment.recover()
