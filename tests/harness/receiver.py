"""A webhook receiver on loopback."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests, 32 bytes").decode()


class Receiver(ThreadingHTTPServer):
    """Answers with each of `statuses` in turn, and with 204 once they have run out."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.statuses, self.calls = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.settings = {"webhook_url": self.url, "webhook_secret": SECRET}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def messages(self, kind=""):
        """Each must bear a good signature."""
        verified = [Webhook(SECRET).verify(body, headers) for _, headers, body in list(self.calls)]
        return [message for message in verified if message["type"].startswith(kind)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append((self.path, dict(self.headers), body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
