"""`POST /predict`. It reads its own body and writes its own JSON, to keep the event loop free."""

import time
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from adaptd.api.bodies import describe_body, read_json
from adaptd.api.forms import form_in_memory
from adaptd.api.guard import is_form
from adaptd.api.metrics import PREDICT_SECONDS
from adaptd.api.serving import Serving
from adaptd.config.settings import Settings
from adaptd.datasets.text import clean_text
from adaptd.errors import InvalidInput, UnreadableItem
from adaptd.schemas.predictions import PredictAnswer, PredictRequest
from adaptd.store.backends import Store

if TYPE_CHECKING:
    from adaptd.models.classifier import Prediction

router = APIRouter(tags=["predict"])

# Below these sizes the work takes about a millisecond, and a thread would only add to it.
_INLINE_CHARS = 100_000
_INLINE_NUMBERS = 10_000
_HOW_TO_SEND = {
    "text": 'Send JSON: {"model": ..., "texts": [...]}.',
    "image": "Send a multipart form with model and one or more file parts.",
}


@router.post(
    "/predict",
    response_model=PredictAnswer,
    openapi_extra=describe_body(files=["file"], fields=["model"], or_json=PredictRequest),
)
async def predict(request: Request) -> Response:
    """Texts go as JSON, images as a multipart form."""
    serving: Serving = request.app.state.serving
    with serving.admission.admit(request) as admitted:
        return await _answer(admitted, serving)


async def _answer(request: Request, serving: Serving) -> Response:
    started = time.perf_counter()
    sent = "image" if is_form(request.headers.get("content-type", "")) else "text"
    read = _read_images if sent == "image" else _read_texts
    name, ids, contents = await read(request, request.app.state.store)
    model_id, modality = await serving.resolve(name)
    if modality != sent:
        detail = f"This model reads {modality} data. {_HOW_TO_SEND[modality]}"
        raise InvalidInput(detail, code="modality_mismatch")
    try:
        found = await (await serving.predictor()).predict(model_id, contents)
    except UnreadableItem as error:
        raise InvalidInput(f"{ids[error.position]}: {error.detail}", code=error.code) from None
    request.app.state.monitor.count(model_id, found)
    if len(found) * len(found[0].probabilities) < _INLINE_NUMBERS:
        answer = _render(model_id, ids, found)
    else:
        answer = await run_in_threadpool(_render, model_id, ids, found)
    PREDICT_SECONDS[modality].observe(time.perf_counter() - started)
    return Response(answer, media_type="application/json")


async def _read_texts(request: Request, store: Store) -> tuple[str, list[str], list[bytes]]:
    body = await read_json(request, PredictRequest)
    if len(body.texts) > store.settings.max_predict_items:
        raise store.settings.exceeded("max_predict_items", "The request has too many texts")
    if sum(map(len, body.texts)) < _INLINE_CHARS:
        contents = _clean(body.texts, store.settings)
    else:
        contents = await run_in_threadpool(_clean, body.texts, store.settings)
    return body.model, [str(number) for number in range(1, len(contents) + 1)], contents


def _clean(texts: list[str], settings: Settings) -> list[bytes]:
    contents = []
    for number, text in enumerate(texts, 1):
        if len(text) > settings.max_text_chars:
            raise settings.exceeded("max_text_chars", f"Text {number} is too long")
        if not (content := clean_text(text).encode()):
            raise InvalidInput(f"Text {number} is empty. Leave it out.", code=UnreadableItem.code)
        contents.append(content)
    return contents


async def _read_images(request: Request, store: Store) -> tuple[str, list[str], list[bytes]]:
    form = await form_in_memory(request, store)
    form.check(files=["file"], fields=["model"])
    if not (name := form.values().get("model")):
        raise InvalidInput("model: name a model's id or an alias.")
    ids, contents = [], []
    for number, (filename, file) in enumerate(form.required_files("file"), 1):
        ids.append(filename or str(number))
        contents.append(file.read())
        if len(contents[-1]) > store.settings.max_image_bytes:
            raise store.settings.exceeded("max_image_bytes", f"{ids[-1]} is too large")
    return name, ids, contents


def _render(model_id: str, ids: list[str], found: "list[Prediction]") -> bytes:
    predictions = [
        {
            "id": item,
            "label": each.label,
            "confidence": each.confidence,
            "unknown": each.unknown,
            "probabilities": each.probabilities,
        }
        for item, each in zip(ids, found, strict=True)
    ]
    return to_json({"model": model_id, "predictions": predictions})
