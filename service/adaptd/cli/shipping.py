"""Commands on a model in production: its traffic, and the aliases that name it."""

from typing import TYPE_CHECKING, Any

import click

from adaptd.cli.connection import with_client

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client

force_option = click.option(
    "--force", is_flag=True, help="Allow another modality, or the loss of classes."
)
expected_option = click.option(
    "--expected", metavar="ID", help="Refuse unless the alias names this model now."
)


@click.command()
@click.argument("name")
@click.argument("model")
@force_option
@expected_option
@with_client()
def alias(client: "Client", display: "Display", name: str, model: str, **guards: Any) -> None:
    """Point the stable NAME at MODEL."""
    alias = client.set_alias(name, model, **guards)
    display.result(alias, f"{alias.name} is {alias.model}")


@click.command()
@click.argument("name", metavar="ALIAS")
@force_option
@expected_option
@with_client()
def rollback(client: "Client", display: "Display", name: str, **guards: Any) -> None:
    """Point ALIAS at the model before. Repeat it to go further back."""
    alias = client.rollback(name, **guards)
    display.result(alias, f"{alias.name} is {alias.model}")


@click.command()
@click.argument("name", metavar="ALIAS")
@with_client()
def history(client: "Client", display: "Display", name: str) -> None:
    """List the moves of ALIAS, newest first."""
    display.table(client.alias_history(name), "at", "action", "model", "previous", "model_deleted")


@click.command()
@click.argument("model")
@click.option(
    "--period", type=click.Choice(["hour", "day", "week"]), default="day", show_default=True
)
@click.option("--limit", type=click.IntRange(1, 1000), default=14, help="Periods to show.")
@with_client()
def traffic(client: "Client", display: "Display", model: str, **periods: Any) -> None:
    """Show what MODEL has answered on /predict, and whether that has drifted."""
    from adaptd.cli.verdict import describe_traffic

    traffic = client.traffic(model, **periods)
    display.result(traffic, *describe_traffic(traffic))
