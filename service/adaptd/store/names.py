"""Renaming. Only the row changes: stored files are written once."""

from adaptd.schemas.models import Model
from adaptd.store import models, tables
from adaptd.store.backends import Store


def rename_model(store: Store, model: str, name: str) -> Model:
    """`model` is an id or an alias."""
    model_id = models.resolve(store, model)[0]
    with store.database.write() as connection:
        update = tables.models.update().where(tables.models.c.id == model_id)
        connection.execute(update.values(name=name))
    return models.get(store, model_id)
