"""What the routes that load models keep between requests."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi.concurrency import run_in_threadpool

from adaptd.api.admission import Admission
from adaptd.errors import NotFound
from adaptd.store import models
from adaptd.store.backends import Store

if TYPE_CHECKING:
    from adaptd.serving.predictor import Predictor


class Serving:
    def __init__(self, store: Store) -> None:
        self.admission = Admission(store.settings.predict_queue_bytes)
        # An export or import loads a whole model, and torch's exporter is not thread-safe.
        # Those that wait here hold none of the threads that other routes need.
        self.one_transfer = asyncio.Lock()
        self._store = store
        self._predictor: Predictor | None = None
        self._loading = asyncio.Lock()
        self._lookups = ThreadPoolExecutor(1, "model-lookup")
        self._unstarted: dict[str, asyncio.Future[tuple[str, str]]] = {}

    async def resolve(self, name: str) -> tuple[str, str]:
        """The model's id and modality.

        Nothing is cached, since another process may move an alias or delete a model. Instead,
        requests share a query that has not started yet, so each sees a state newer than itself.
        """
        lookup = self._unstarted.get(name)
        if lookup is None:
            query: Future[tuple[str, str]] = Future()
            lookup = self._unstarted[name] = asyncio.wrap_future(query)
            self._lookups.submit(self._look_up, name, query)
        return await asyncio.shield(lookup)

    async def predictor(self) -> "Predictor":
        """Made on first use, so that the API starts without torch."""
        if self._predictor is None:
            async with self._loading:
                self._predictor = self._predictor or await run_in_threadpool(self._load)
        return self._predictor

    def forget(self, model_id: str) -> None:
        if self._predictor:
            self._predictor.forget(model_id)

    def close(self) -> None:
        self._lookups.shutdown(wait=False, cancel_futures=True)
        if self._predictor:
            self._predictor.close()

    def _look_up(self, name: str, query: Future[tuple[str, str]]) -> None:
        del self._unstarted[name]
        try:
            query.set_result(models.resolve(self._store, name))
        except Exception as error:
            if isinstance(error, NotFound):
                self.forget(name)
            query.set_exception(error)

    def _load(self) -> "Predictor":
        from adaptd.serving.predictor import Predictor

        return Predictor(self._store.settings, self._fetch_bundle)

    def _fetch_bundle(self, model_id: str) -> Path:
        with models.folder(self._store, model_id) as folder:
            return folder
