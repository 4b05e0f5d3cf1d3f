"""Stable names for models."""

import re

from sqlalchemy.exc import IntegrityError

from adaptd.errors import InvalidInput
from adaptd.schemas.common import Page
from adaptd.schemas.models import Alias
from adaptd.store import models
from adaptd.store.backends import Store
from adaptd.store.database import Row, missing
from adaptd.store.tables import aliases

_NAME = re.compile(rf"(?!{models.ID_KIND}_[0-9a-f]{{16}}$)\w[\w.@-]{{0,99}}")


def put(store: Store, name: str, model: str) -> Alias:
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            "An alias is up to 100 letters, digits and the signs _ . @ -, starts with a letter or "
            "digit, and does not look like a model's id."
        )
    alias = Alias(name=name, model=models.resolve(store, model)[0])
    try:
        with store.database.write() as connection:
            upsert = store.database.upsert(aliases, ["name"], "model")
            connection.execute(upsert, alias.model_dump())
    except IntegrityError:
        raise missing("model", model) from None
    return alias


def get(store: Store, name: str) -> Alias:
    return _alias(store.database.find(aliases.c.name, name, "alias"))


def page(store: Store, limit: int, cursor: int | None) -> Page[Alias]:
    return store.database.page(aliases, _alias, limit, cursor)


def delete(store: Store, name: str) -> None:
    get(store, name)
    with store.database.write() as connection:
        connection.execute(aliases.delete().where(aliases.c.name == name))


def _alias(row: Row) -> Alias:
    return Alias(name=row["name"], model=row["model"])
