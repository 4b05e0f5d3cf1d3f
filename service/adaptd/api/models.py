"""Models, and moving them between services."""

import os
import re
import time
from collections.abc import Iterator
from typing import BinaryIO, Literal
from urllib.parse import quote

import structlog
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field
from starlette.requests import ClientDisconnect

from adaptd.api.bodies import describe_body
from adaptd.api.dependencies import Cursor, Limit, TheStore
from adaptd.api.forms import form_on_disk
from adaptd.catalog.hub import check_allowed
from adaptd.errors import InvalidInput
from adaptd.schemas.common import Page, Strict
from adaptd.schemas.models import Model
from adaptd.schemas.traffic import Period, Traffic
from adaptd.store import models, names, traffic
from adaptd.store.backends import Store

log = structlog.get_logger(__name__)
router = APIRouter(tags=["models"])

_CHUNK_BYTES = 1024**2
Format = Literal["bundle", "onnx"]


class ModelChanges(Strict):
    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")


@router.get("/models")
def list_models(store: TheStore, limit: Limit = 100, cursor: Cursor = None) -> Page[Model]:
    return models.page(store, limit, cursor)


@router.post("/models", status_code=201, openapi_extra=describe_body(files=["file"]))
async def import_model(request: Request, response: Response, store: TheStore) -> Model:
    """Takes a zip exported with `format=bundle`."""
    async with form_on_disk(request, store) as form:
        form.check(files=["file"], fields=[])
        archive, *others = form.required_files("file")
        if others:
            raise InvalidInput("file: send one exported bundle at a time.")
        async with request.app.state.serving.one_transfer:
            model = await run_in_threadpool(_import, store, archive.file)
    response.headers["Location"] = f"/models/{model.id}"
    return model


@router.get("/models/{model}")
def get_model(store: TheStore, model: str) -> Model:
    return models.get(store, model)


@router.patch("/models/{model}")
def rename_model(store: TheStore, model: str, body: ModelChanges) -> Model:
    return names.rename_model(store, model, body.name)


@router.delete("/models/{model}", status_code=204)
def delete_model(request: Request, store: TheStore, model: str) -> None:
    models.delete(store, model)
    request.app.state.serving.forget(model)


@router.get("/models/{model}/traffic")
def get_traffic(
    request: Request, store: TheStore, model: str, period: Period = "hour", limit: Limit = 100
) -> Traffic:
    """What the model has answered on `/predict`, summed over all API processes."""
    model_id = models.resolve(store, model)[0]
    request.app.state.monitor.flush()
    return traffic.read(store, model_id, period, limit, time.time())


@router.get(
    "/models/{model}/export",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
async def export_model(
    request: Request, store: TheStore, model: str, format: Format = "bundle"
) -> StreamingResponse:
    found = await run_in_threadpool(models.get, store, model)
    async with request.app.state.serving.one_transfer:
        if await request.is_disconnected():
            raise ClientDisconnect
        archive = await run_in_threadpool(_export, store, found.id, format)
    headers = {
        "Content-Disposition": _attachment(found, f"-{format}.zip"),
        "Content-Length": str(os.fstat(archive.fileno()).st_size),
    }
    return StreamingResponse(_chunks(archive), media_type="application/zip", headers=headers)


def _export(store: Store, model_id: str, format: Format) -> BinaryIO:
    with models.folder(store, model_id) as bundle, store.disk.scratch() as scratch:
        from adaptd.models import export  # loads torch

        export.export_model(bundle, format, scratch / "model.zip", store.settings.runtime)
        log.info("model exported", model_id=model_id, format=format)
        return (scratch / "model.zip").open("rb")  # stays readable once its folder is gone


def _import(store: Store, archive: BinaryIO) -> Model:
    with store.disk.scratch() as scratch:
        from adaptd.models import export  # loads torch

        settings = store.settings
        manifest = export.import_bundle(archive, scratch / "bundle", settings.max_unpacked_bytes)
        check_allowed(manifest.backbone.name, settings)
        with (
            models.staged(store, scratch / "bundle", job_id=None) as model,
            store.database.write() as connection,
        ):
            models.publish(connection, model)
    return model


def _attachment(model: Model, suffix: str) -> str:
    """Named after the model, in its letters and digits alone. RFC 6266 has the two forms."""
    # Fifty characters of four bytes each still make a file name.
    stem = "-".join(re.findall(r"\w+", (model.name or "")[:50])) or model.id
    if stem.isascii():
        return f'attachment; filename="{stem}{suffix}"'
    return f"attachment; filename=\"{model.id}{suffix}\"; filename*=UTF-8''{quote(stem)}{suffix}"


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
