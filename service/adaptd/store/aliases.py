"""Stable names for models, and the history of each."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import structlog
from sqlalchemy import Connection, exists, select
from sqlalchemy.exc import IntegrityError

from adaptd.errors import Conflict, InvalidInput
from adaptd.schemas.common import Page
from adaptd.schemas.models import NO_MODEL, Alias, AliasHistory, AliasMove
from adaptd.store import models, tables
from adaptd.store.backends import Store
from adaptd.store.database import Row, missing
from adaptd.store.tables import alias_moves, aliases

log = structlog.get_logger(__name__)

_NAME = re.compile(rf"(?!{models.ID_KIND}_[0-9a-f]{{16}}$)\w[\w.@-]{{0,99}}")
_SHOWN_CLASSES = 5
_HAS_MODEL = exists().where(tables.models.c.id == alias_moves.c.model)
_MOVES = select(alias_moves, (~_HAS_MODEL).label("model_deleted"))


def put(
    store: Store, name: str, model: str, *, force: bool = False, expected: str | None = None
) -> Alias:
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            "An alias is up to 100 letters, digits and the signs _ . @ -, starts with a letter or "
            "digit, and does not look like a model's id."
        )
    model_id = models.resolve(store, model)[0]

    def move(connection: Connection) -> Alias:
        current = _lock(connection, name, expected)
        if current == model_id:
            return Alias(name=name, model=model_id)
        if current and not force:
            _check_compatible(connection, name, current, model_id)
        return _record(connection, name, "set", current, model_id)

    return _despite_races(store, move, model)


def roll_back(
    store: Store, name: str, *, force: bool = False, expected: str | None = None
) -> Alias:
    """Undoes the last move that still stands, so that each call goes one model further back."""
    get(store, name)

    def move(connection: Connection) -> Alias:
        if not (current := _lock(connection, name, expected)):
            raise missing("alias", name)
        standing = _standing(_moves(connection, name))
        if not (earlier := _way_back(standing)):
            cause = "has named no other model before this one"
            if any(move["model_deleted"] for move in standing):
                cause = "named only models that have since been deleted"
            raise Conflict(f"The alias {name!r} {cause}.", code="no_earlier_model")
        # Undoing is always allowed. To pass over a deleted model is a new move.
        if earlier != standing[-2]["model"] and not force:
            _check_compatible(connection, name, current, earlier)
        return _record(connection, name, "rollback", current, earlier)

    return _despite_races(store, move, name)


def history(store: Store, name: str, limit: int, cursor: int | None) -> AliasHistory:
    get(store, name)
    with store.database.snapshot() as connection:
        moves = _moves(connection, name)
    listed = [move for move in reversed(moves) if cursor is None or move["seq"] <= cursor]
    return AliasHistory(
        items=[AliasMove.model_validate(dict(move)) for move in listed[:limit]],
        next=str(listed[limit]["seq"]) if len(listed) > limit else None,
        rollback_to=_way_back(_standing(moves)),
    )


def get(store: Store, name: str) -> Alias:
    return _alias(store.database.find(aliases.c.name, name, "alias"))


def page(store: Store, limit: int, cursor: int | None) -> Page[Alias]:
    return store.database.page(aliases, _alias, limit, cursor)


def delete(store: Store, name: str, expected: str | None = None) -> None:
    """Its history goes with it."""
    get(store, name)
    with store.database.write() as connection:
        _lock(connection, name, expected)
        connection.execute(aliases.delete().where(aliases.c.name == name))


def _despite_races(store: Store, move: Callable[[Connection], Alias], model: str) -> Alias:
    """Another request may create the alias, or delete the model, in the middle of a move."""
    for _ in range(3):
        with suppress(IntegrityError), store.database.write() as connection:
            return move(connection)
    raise missing("model", model)


def _lock(connection: Connection, name: str, expected: str | None) -> str | None:
    """The alias's model, which stays so until the transaction ends."""
    current = connection.scalar(select(aliases.c.model).filter_by(name=name).with_for_update())
    if expected not in (None, current or NO_MODEL):
        now = f"names {current}" if current else "does not exist"
        raise Conflict(
            f"The alias {name!r} has changed: it {now} now. Look at it again before you change it.",
            code="alias_moved",
        )
    return current


def _check_compatible(connection: Connection, name: str, old_id: str, new_id: str) -> None:
    query = tables.models.select().where(tables.models.c.id.in_([old_id, new_id]))
    found = {row.id: row for row in connection.execute(query)}
    if new_id not in found:
        raise missing("model", new_id)
    old, new = found[old_id], found[new_id]
    if old.modality != new.modality:
        change = f"reads {new.modality} data, and callers of {name!r} send {old.modality} data"
    elif lost := sorted(set(old.labels) - set(new.labels)):
        shown, more = ", ".join(map(repr, lost[:_SHOWN_CLASSES])), len(lost) - _SHOWN_CLASSES
        change = f"lacks classes that {name!r} has now: {shown}"
        change += f" and {more:,} more" if more > 0 else ""
    else:
        return
    raise Conflict(
        f"{new_id} {change}. To move the alias anyway, set force.", code="incompatible_model"
    )


def _record(
    connection: Connection, name: str, action: str, previous: str | None, model_id: str
) -> Alias:
    write = aliases.update().filter_by(name=name) if previous else aliases.insert()
    connection.execute(write.values(name=name, model=model_id))
    move = {"name": name, "action": action, "model": model_id, "previous": previous}
    connection.execute(alias_moves.insert().values(at=datetime.now(UTC), **move))
    log.info("alias moved", **move)
    return Alias(name=name, model=model_id)


def _moves(connection: Connection, name: str) -> Sequence[Row]:
    query = _MOVES.where(alias_moves.c.name == name).order_by(alias_moves.c.seq)
    return connection.execute(query).mappings().all()


def _standing(moves: Sequence[Row]) -> list[Row]:
    """The moves that no rollback has undone, oldest first."""
    standing: list[Row] = []
    for move in moves:
        if move["action"] == "set":
            standing.append(move)
        else:
            while standing[-1]["model"] != move["model"]:
                standing.pop()
    return standing


def _way_back(standing: list[Row]) -> str | None:
    usable = [move["model"] for move in standing if not move["model_deleted"]]
    return next((model for model in reversed(usable) if model != usable[-1]), None)


def _alias(row: Row) -> Alias:
    return Alias(name=row["name"], model=row["model"])
