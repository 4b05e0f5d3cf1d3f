"""Large images and stalled uploads, against an API with few descriptors and a cap on memory."""

import io
import re
import resource
import socket
import struct
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image

from tests.harness import samples
from tests.harness.api import ok
from tests.harness.processes import PATIENCE_SECONDS
from tests.harness.stack import Stack

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's")

MIB = 1024**2
SIDE = 10_000


def blank_png(side):
    """Transparent, the costliest kind to convert, and made without holding its pixels."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    packer, row = zlib.compressobj(1), bytes(1 + 4 * side)
    pixels = b"".join(packer.compress(row) for _ in range(side)) + packer.flush()
    header = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )


def test_thumbnails_of_huge_images_fit_in_the_memory_of_one(tmp_path):
    with Stack(tmp_path) as stack:
        pid, api = stack.add_api().pid, stack.api
        api.upload(("small.png", blank_png(8)))
        used = int(re.search(r"VmData:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
        resource.prlimit(pid, resource.RLIMIT_DATA, (used + 4 * SIDE**2 + 250 * MIB,) * 2)
        dataset = api.upload(("huge.png", blank_png(SIDE)))
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(api.get, [f"/datasets/{dataset}/items/0/thumbnail"] * 6))
    assert [answer.status_code for answer in answers] == [200] * 6
    picture = Image.open(io.BytesIO(answers[0].content))
    assert (picture.size, picture.getpixel((0, 0))) == ((320, 320), (255, 255, 255))


def stall(url, path, content_type, start, length=100 * MIB):
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port), PATIENCE_SECONDS)
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: {content_type}\r\n"
        f"Content-Length: {length}\r\n\r\n{start}".encode()
    )
    return connection


FORM = "multipart/form-data; boundary=b"
PART = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\ntext\n'


def test_stalled_uploads_leave_the_service_answering(tmp_path):
    with Stack(tmp_path, max_stall_seconds=PATIENCE_SECONDS) as stack, ExitStack() as sockets:
        resource.prlimit(stack.add_api().pid, resource.RLIMIT_NOFILE, (1024, 1024))
        stalled = [
            sockets.enter_context(stall(stack.url, "/datasets", FORM, PART)) for _ in range(340)
        ]
        assert stalled[-1].recv(100).startswith(b"HTTP/1.1 503")
        ok(stack.api.get("/healthz"))
        assert stack.api.upload(samples.SOURCE_TEXT)


def test_a_stalled_body_gets_408_and_loses_its_connection(tmp_path):
    with Stack(tmp_path, max_stall_seconds=0.5) as stack:
        stack.add_api()
        for request in [
            ("/datasets", FORM, PART),
            ("/jobs", FORM, PART, 1000),
            ("/jobs", "application/json", "{", 1000),
            ("/aliases/a/rollback", "application/json", "{", 1000),  # FastAPI reads this one
        ]:
            with stall(stack.url, *request) as connection, connection.makefile("rb") as stream:
                answer = stream.read()
            assert answer.startswith(b"HTTP/1.1 408")
            assert b"ADAPTD_MAX_STALL_SECONDS" in answer
