"""The `adaptd` command."""

import click

from adaptd.cli import servers


@click.group()
def main() -> None:
    """Adapt a classifier from labelled source data to an unlabelled target."""


for command in (servers.serve, servers.api, servers.worker):
    main.add_command(command)
