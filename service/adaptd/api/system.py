"""What the service offers, and how it is doing."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest

from adaptd.api.dependencies import TheStore
from adaptd.api.guard import with_key_required
from adaptd.api.metrics import StoredMetrics
from adaptd.catalog.backbones import BackboneInfo, describe_backbones
from adaptd.catalog.methods import MethodInfo, describe_methods
from adaptd.errors import Busy
from adaptd.schemas.common import Page
from adaptd.store import workers
from adaptd.store.database import UNAVAILABLE


@asynccontextmanager
async def _document_the_key(app: FastAPI) -> AsyncIterator[None]:
    if app.state.store.settings.api_key:
        describe = app.openapi
        app.openapi = lambda: with_key_required(describe())  # type: ignore[method-assign]
    yield


router = APIRouter(tags=["system"], lifespan=_document_the_key)


@router.get("/methods")
def list_methods() -> Page[MethodInfo]:
    return Page(items=describe_methods())


@router.get("/backbones")
def list_backbones(store: TheStore) -> Page[BackboneInfo]:
    return Page(items=describe_backbones(store.settings))


@router.get("/healthz")
async def check_alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def check_ready(store: TheStore) -> dict[str, str]:
    """503 unless the database, the broker and at least one worker are there."""
    try:
        missing = [] if workers.alive(store) else ["no worker is running"]
    except UNAVAILABLE:
        missing = ["the database does not answer"]
    if store.queue.waiting() is None:
        missing.append("the broker does not answer")
    if missing:
        raise Busy(f"Not ready: {' and '.join(missing)}.", code="not_ready")
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(store: TheStore) -> Response:
    text = generate_latest(REGISTRY) + generate_latest(StoredMetrics(store))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
