"""Puts the API together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from adaptd.api import aliases, datasets, jobs, labels, models, predict, problems, results, system
from adaptd.api.guard import Guard
from adaptd.api.monitor import monitoring
from adaptd.api.serving import Serving
from adaptd.api.webhooks import sending_webhooks
from adaptd.store.backends import Store
from adaptd.store.sweeper import sweeping
from adaptd.web import routes as web


def create_app(store: Store) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with (
            sweeping(store),
            sending_webhooks(store),
            monitoring(store) as app.state.monitor,
            closing(Serving(store)) as app.state.serving,
        ):
            yield

    app = FastAPIOffline(
        title="adaptd",
        summary="Unsupervised domain adaptation for images and text: dataset → job → model",
        version=version("adaptd"),
        lifespan=lifespan,
        responses=problems.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call an outside site
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.store = store
    app.add_middleware(Guard, settings=store.settings)
    problems.install(app)
    # Routes are tried in order, so the busiest comes first.
    for resource in (predict, jobs, results, labels, datasets, models, aliases, system):
        app.include_router(resource.router)
    web.mount(app)
    return app
