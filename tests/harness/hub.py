"""A stand-in for the Hugging Face hub on loopback, which holds the tiny backbone and can fail."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.harness import tiny

NAME, COMMIT = "tests/tiny", "c" * 40
STALL = "stall"
FILES = {f.name: f.read_bytes() for f in (tiny.SETTINGS["backbone_dir"] / "backbone").iterdir()}


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults = iter(())  # a status, STALL or None for each coming request
        self.paths, self.closing = [], threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.paths.append(path)
        fault = next(self.server.faults, None)
        if fault == STALL:
            self.server.closing.wait()
        elif fault or NAME not in path:
            self._answer(fault or 404, b"{}")
        elif "/resolve/" in path:
            self._answer(200, FILES[path.rpartition("/")[2]])
        elif "/tree/" in path:
            entries = [
                {"type": "file", "path": name, "size": len(content), "oid": _digest(content)}
                for name, content in FILES.items()
            ]
            self._answer(200, json.dumps(entries).encode())
        else:
            self._answer(200, json.dumps({"id": NAME, "sha": COMMIT}).encode())

    do_HEAD = do_GET

    def log_message(self, *_):
        pass

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{_digest(body)}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


def _digest(content):
    return hashlib.sha1(content).hexdigest()
