"""Serves the web page. Its files hold no user data, so they load without the API key."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from adaptd.web import downloads

STATIC_FOLDER = Path(__file__).parent / "static"

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "connect-src 'self'",
        # Thumbnails are fetched with the API key and shown as blobs.
        "img-src 'self' blob:",
        # A download starts in a hidden frame, where the page can read a refusal.
        "frame-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        # The browser itself then refuses to parse a string as markup.
        "require-trusted-types-for 'script'",
    ]
)

HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # File names carry no version, so a browser must revalidate to notice an upgrade.
    "Cache-Control": "no-cache",
}


class PageFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def mount(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC_FOLDER / "index.html", headers=HEADERS)

    downloads.install(app, app.state.store.settings)
    app.mount("/static", PageFiles(directory=STATIC_FOLDER))
