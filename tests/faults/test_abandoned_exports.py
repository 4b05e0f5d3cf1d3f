import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from tests.harness import tiny
from tests.harness.api import ok
from tests.harness.processes import wait_until


@pytest.mark.parametrize("service", ["embedded"], indirect=True)
@pytest.mark.parametrize("format", ["bundle", pytest.param("onnx", marks=pytest.mark.exhaustive)])
def test_waiting_exports_hold_up_no_other_route_and_abandoned_ones_are_not_made(service, format):
    api = service.api
    model = api.adapt(service.source, service.target, **tiny.JOB)["model_id"]
    request = f"GET /models/{model}/export?format={format} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    service.gates.arm("exporting")
    with ExitStack() as callers:
        for _ in range(45):
            caller = socket.create_connection(("127.0.0.1", urlsplit(service.url).port))
            callers.enter_context(caller).sendall(request.encode())
        service.gates.wait("exporting")
        ok(api.get("/jobs"))
        wait_until(lambda: api.get("/readyz").is_success, "readiness")
    ok(api.get("/jobs"))  # by now it has seen the callers leave
    service.gates.open_all()
    assert api.get(f"/models/{model}/export").content.startswith(b"PK")
    assert len(service.server.logged("model exported", model_id=model)) == 2
