"""Listens at ADAPTD_WEBHOOK_URL, and prints each webhook that ADAPTD_WEBHOOK_SECRET has signed."""

import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

from standardwebhooks import Webhook, WebhookVerificationError


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        try:
            message = Webhook(os.environ["ADAPTD_WEBHOOK_SECRET"]).verify(body, dict(self.headers))
        except WebhookVerificationError:
            self.send_response(401)
        else:
            print(json.dumps(message), flush=True)
            self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    port = urlsplit(os.environ["ADAPTD_WEBHOOK_URL"]).port or 80
    HTTPServer(("127.0.0.1", port), Handler).serve_forever()
