"""Aliases: promoting a model, and undoing that."""

from typing import Annotated

from fastapi import APIRouter, Query

from adaptd.api.dependencies import Cursor, Limit, TheStore
from adaptd.schemas.common import Line, Page
from adaptd.schemas.models import Alias, AliasGuards, AliasHistory, AliasRequest
from adaptd.store import aliases

router = APIRouter(prefix="/aliases", tags=["models"])

Expected = Annotated[Line | None, Query(description="Refuse unless it names this model's id")]


@router.get("")
def list_aliases(store: TheStore, limit: Limit = 100, cursor: Cursor = None) -> Page[Alias]:
    return aliases.page(store, limit, cursor)


@router.put("/{name}")
def put_alias(store: TheStore, name: str, body: AliasRequest) -> Alias:
    """Every `/predict` that starts after the answer uses the new model, on any API process."""
    return aliases.put(store, name, body.model, force=body.force, expected=body.expected)


@router.get("/{name}")
def get_alias(store: TheStore, name: str) -> Alias:
    return aliases.get(store, name)


@router.delete("/{name}", status_code=204)
def delete_alias(store: TheStore, name: str, expected: Expected = None) -> None:
    aliases.delete(store, name, expected)


@router.get("/{name}/history")
def get_alias_history(
    store: TheStore, name: str, limit: Limit = 100, cursor: Cursor = None
) -> AliasHistory:
    return aliases.history(store, name, limit, cursor)


@router.post("/{name}/rollback")
def roll_back_alias(store: TheStore, name: str, body: AliasGuards | None = None) -> Alias:
    """Back to the model before. Each call goes one further back, past any deleted model."""
    guards = body or AliasGuards()
    return aliases.roll_back(store, name, force=guards.force, expected=guards.expected)
