import re
import socket
from urllib.parse import urlsplit

import pytest

from tests.api.conftest import KEY, LIMITS
from tests.harness import samples
from tests.harness.api import Api, ok, refused
from tests.harness.processes import Process, free_port
from tests.harness.stack import ADAPTD

PNG = samples.SOURCE_IMAGES["down/0.png"]


def status_without_sending_the_body(stack, length, *headers):
    head = [
        "POST /datasets HTTP/1.1",
        "Host: localhost",
        "Content-Type: multipart/form-data; boundary=x",
        f"Content-Length: {length}",
        *headers,
    ]
    with socket.create_connection(("127.0.0.1", urlsplit(stack.url).port), 60) as connection:
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        return int(connection.recv(100).split()[1])


@pytest.mark.parametrize("key", [None, "wrong", KEY[:-1], KEY + "x"])
def test_only_health_checks_and_the_pages_need_no_key(guarded, key):
    routes = guarded.api.read("/openapi.json")["paths"]
    with Api(guarded.url, key) as stranger:
        for path in routes.keys() - {"/healthz", "/readyz"}:
            for method in routes[path]:
                refused(stranger.request(method, path), 401, "unauthorized")
        assert stranger.get("/healthz").is_success
        assert stranger.get("/").is_success
        assert "no worker" in refused(stranger.get("/readyz"), 503, "not_ready")
        assert stranger.get("/static/%2e%2e/routes.py").status_code == 404


def test_the_docs_page_loads_without_the_key_and_asks_for_it(guarded):
    with Api(guarded.url) as stranger:
        addresses = re.findall(r'(?:src|href)="([^"]+)"', stranger.get("/docs").text)
        assert {stranger.get(address).status_code for address in addresses} == {200}
        document = stranger.read("/openapi.json")
    ((name,),) = document["security"]
    assert document["components"]["securitySchemes"][name]["scheme"] == "bearer"


def test_key_and_size_are_checked_before_the_body_is_read(guarded):
    assert status_without_sending_the_body(guarded, 1000) == 401
    assert status_without_sending_the_body(guarded, 10**12, f"Authorization: Bearer {KEY}") == 413


def test_with_a_key_any_host_name_will_do(guarded):
    ok(guarded.api.get("/jobs", headers={"host": "adaptd.example"}))


def test_without_a_key_only_loopback_names_and_its_own_origin_will_do(api):
    for host in ("localhost:1", "LOCALHOST", "127.0.0.1", "[::1]:8000"):
        ok(api.get("/jobs", headers={"host": host, "origin": f"http://{host}"}))
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80", "0.0.0.0"):
        refused(api.get("/jobs", headers={"host": host}), 403, "forbidden_host")
    for origin in ("http://evil.example", "http://127.0.0.1:1", "null"):
        upload = api.post(
            "/datasets", files={"file": samples.SOURCE_TEXT}, headers={"origin": origin}
        )
        refused(upload, 403, "forbidden_origin")


def test_without_a_key_it_binds_to_loopback_only(tmp_path):
    command = [ADAPTD, "api", "--host", "0.0.0.0", "--port", free_port(), "--data-dir", tmp_path]
    process = Process(command, tmp_path / "log").start(wait=False)
    try:
        assert process.wait() != 0
    finally:
        process.close()
    assert "ADAPTD_API_KEY" in process.output()
    assert "Traceback" not in process.output()


def chunked(size):
    return iter([b" " * 1000] * (size // 1000 + 1))


@pytest.mark.parametrize(
    ("path", "body", "setting"),
    [
        ("/datasets", {"files": {"file": ("a.txt", b"a" * 200_000)}}, "max_upload_bytes"),
        ("/datasets", {"files": [("file", ("a.png", b""))] * 51}, "max_archive_members"),
        ("/jobs", {"json": {"name": "a" * 50_000}}, "max_json_bytes"),
        ("/jobs", {"content": chunked(50_000)}, "max_json_bytes"),
        ("/models/m/predictions", {"content": chunked(50_000)}, "max_json_bytes"),
        ("/predict", {"files": {"file": ("a.png", b"a" * 20_000)}}, "max_predict_bytes"),
        ("/predict", {"files": [("file", ("a.png", PNG))] * 4}, "max_predict_items"),
        ("/predict", {"json": {"model": "m", "texts": ["a"] * 4}}, "max_predict_items"),
        ("/predict", {"json": {"model": "m", "texts": ["a" * 1001]}}, "max_text_chars"),
    ],
)
def test_a_request_past_a_limit_is_told_which(guarded, path, body, setting):
    detail = refused(guarded.api.post(path, **body), 413, "limit_exceeded")
    assert f"{LIMITS[setting]:,} (ADAPTD_{setting.upper()})" in detail


def test_a_full_queue_pushes_back(guarded):
    api = guarded.api
    request = {"source": api.upload(samples.SOURCE_TEXT), "target": api.upload(samples.TARGET_TEXT)}
    first = ok(api.post("/jobs", json=request, headers={"idempotency-key": "k"}), 202)
    api.submit(**request)
    response = api.post("/jobs", json=request)
    refused(response, 503, "queue_full")
    assert int(response.headers["retry-after"]) > 0
    assert "adaptd_queue_depth 2.0" in api.get("/metrics").text
    assert ok(api.post("/jobs", json=request, headers={"idempotency-key": "k"}), 202) == first
    ok(api.post(f"/jobs/{first['id']}/cancel"))
    api.submit(**request)
