"""Models: a row, and a bundle."""

import operator
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.exc import IntegrityError

from adaptd.datasets.text import single_line
from adaptd.errors import Conflict
from adaptd.models.manifest import read_manifest
from adaptd.schemas.common import Page
from adaptd.schemas.models import Model
from adaptd.store import garbage
from adaptd.store.backends import Store
from adaptd.store.database import Row, missing, new_id
from adaptd.store.tables import aliases, models

ID_KIND = "model"

_ALIASED = select(aliases.c.model).where(aliases.c.name == bindparam("name")).scalar_subquery()
_RESOLVE = select(models.c.id, models.c.modality).where(
    (models.c.id == bindparam("name")) | (models.c.id == _ALIASED)
)


@contextmanager
def staged(
    store: Store, bundle: Path, job_id: str | None, run: garbage.Runner = operator.call
) -> Iterator[Model]:
    """Stores the bundle of a model that exists once the block has called `publish`."""
    manifest = read_manifest(bundle)
    model = Model(
        id=new_id(ID_KIND),
        name=_line(manifest.request.get("name")),
        job_id=job_id,
        modality=manifest.modality,
        labels=manifest.labels,
        backbone=manifest.backbone.name,
        method=_line(manifest.request.get("method")),
        created_at=datetime.now(UTC),
    )
    with garbage.staged(store, bundle_prefix(model.id), bundle, run):
        yield model


def publish(connection: Connection, model: Model) -> None:
    garbage.keep(connection, bundle_prefix(model.id))
    connection.execute(models.insert().values(model.model_dump()))


def resolve(store: Store, name: str) -> tuple[str, str]:
    """The id and modality of the model that an id or an alias names at this moment."""
    rows = name.isprintable() and store.database.rows(_RESOLVE, name=name)
    if not rows:
        raise missing("model or alias", name)
    return rows[0]["id"], rows[0]["modality"]


def get(store: Store, name: str) -> Model:
    return _model(store.database.find(models.c.id, resolve(store, name)[0], "model"))


def page(store: Store, limit: int, cursor: int | None) -> Page[Model]:
    return store.database.page(models, _model, limit, cursor)


def folder(store: Store, model_id: str) -> AbstractContextManager[Path]:
    return store.objects.folder(bundle_prefix(model_id))


def delete(store: Store, model_id: str) -> None:
    store.database.find(models.c.id, model_id, "model")
    try:
        with store.database.write() as connection:
            connection.execute(models.delete().where(models.c.id == model_id))
            garbage.discard(connection, bundle_prefix(model_id))
    except IntegrityError:
        named = store.database.rows(aliases.select().where(aliases.c.model == model_id))
        raise Conflict(
            f"The alias {named[0]['name']!r} points to {model_id}. Move or delete the alias first."
            if named
            else f"A queued or running job needs {model_id}. Wait for it, or cancel it.",
            code="in_use",
        ) from None
    garbage.collect(store)


def bundle_prefix(model_id: str) -> str:
    return f"models/{model_id}"


def _model(row: Row) -> Model:
    return Model.model_validate(dict(row))


def _line(value: object) -> str | None:
    """An imported manifest's request is free-form."""
    return single_line(value[:200]) if isinstance(value, str) else None
