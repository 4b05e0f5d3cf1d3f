"""Commands that list and delete what a service holds."""

from itertools import islice
from typing import TYPE_CHECKING, Literal

import click

from adaptd.cli.connection import with_client

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client

limit_option = click.option("--limit", type=click.IntRange(1), help="Show only the newest ones.")


@click.command()
@limit_option
@with_client()
def datasets(client: "Client", display: "Display", limit: int | None) -> None:
    """List datasets."""
    fields = "id", "modality", "size", "labeled", "created_at", "name"
    display.table(islice(client.datasets(), limit), *fields)


@click.command()
@limit_option
@with_client()
def jobs(client: "Client", display: "Display", limit: int | None) -> None:
    """List jobs."""
    fields = "id", "kind", "status", "model_id", "created_at", "name"
    display.table(islice(client.jobs(), limit), *fields)


@click.command()
@limit_option
@with_client()
def models(client: "Client", display: "Display", limit: int | None) -> None:
    """List models."""
    fields = "id", "modality", "method", "backbone", "created_at", "name"
    display.table(islice(client.models(), limit), *fields)


@click.command()
@with_client()
def aliases(client: "Client", display: "Display") -> None:
    """List aliases."""
    display.table(client.aliases(), "name", "model")


@click.command()
@click.argument("kind", type=click.Choice(["dataset", "job", "model", "alias"]))
@click.argument("name_or_id", metavar="ID")
@click.option("--expected", metavar="ID", help="Keep an alias unless it names this model now.")
@with_client()
def delete(
    client: "Client",
    display: "Display",
    kind: Literal["dataset", "job", "model", "alias"],
    name_or_id: str,
    expected: str | None,
) -> None:
    """Delete a dataset, job, model or alias."""
    client.delete(kind, name_or_id, expected=expected)
    display.result({"deleted": name_or_id}, f"Deleted {kind} {name_or_id}")


@click.command()
@click.argument("kind", type=click.Choice(["job", "model"]))
@click.argument("name_or_id", metavar="ID")
@click.argument("name")
@with_client()
def rename(client: "Client", display: "Display", kind: str, name_or_id: str, name: str) -> None:
    """Give a job or a model another NAME."""
    renamed = (client.rename_job if kind == "job" else client.rename_model)(name_or_id, name)
    display.result(renamed, f"Renamed {kind} {renamed.id}")
