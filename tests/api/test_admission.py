import asyncio
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from starlette.requests import Request

from adaptd.api import admission
from adaptd.errors import Busy
from tests.api.conftest import KEY, LIMITS
from tests.harness.api import ok, refused
from tests.harness.processes import PATIENCE_SECONDS, wait_until
from tests.harness.stack import Stack

ROOM = LIMITS["predict_queue_bytes"]


def test_bodies_past_the_shared_budget_are_pushed_back_until_there_is_room(guarded):
    def post(**body):
        return guarded.api.post("/predict", **body)

    large = b'{"model": "none", "texts": ["a"]}'.ljust(2 * ROOM)
    refused(post(content=large), 404, "not_found")  # alone, it is let in
    head = f"POST /predict HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {KEY}\r\n"
    unfinished = f"{head}Content-Length: {ROOM}\r\n\r\n".encode() + b" " * (ROOM // 2)

    def answers_behind_a_slow_caller():
        with socket.create_connection(("127.0.0.1", urlsplit(guarded.url).port)) as slow_caller:
            slow_caller.sendall(unfinished)
            ok(guarded.api.get("/healthz"))
            answers = [post(content=body) for body in (large, iter([large]), large.strip())]
        return answers[0].status_code == 503 and answers  # unless it overtook the slow caller

    declared, chunked, small = wait_until(answers_behind_a_slow_caller, "back-pressure")
    for answer in (declared, chunked):
        refused(answer, 503, "busy")
        assert answer.headers["retry-after"] == "1"
    refused(small, 404, "not_found")
    wait_until(lambda: post(content=large).status_code == 404, "room")


def test_large_bodies_leave_room_for_small_ones():
    shared = admission.Admission(1000)

    def hold(stack, size):
        async def receive():
            return {"type": "http.request", "body": bytes(size)}

        request = Request({"type": "http", "headers": []}, receive)
        return asyncio.run(stack.enter_context(shared.admit(request)).body())

    with ExitStack() as stack:
        hold(stack, 800)
        with pytest.raises(Busy):
            hold(stack, 200)
        assert all(hold(stack, 5) for _ in range(40))
        with pytest.raises(Busy):
            hold(stack, 5)


def test_a_body_that_stops_arriving_is_given_up(tmp_path):
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"
    with Stack(tmp_path, max_stall_seconds=0.1) as stack:
        port = urlsplit(stack.add_api().url).port
        with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as caller:
            caller.sendall(head)
            assert caller.recv(100).startswith(b"HTTP/1.1 408")
