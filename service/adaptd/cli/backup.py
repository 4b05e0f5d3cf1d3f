"""Backing up and restoring. These go to the database and the storage, and not through the API."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adaptd.cli.servers import data_dir_option, load_settings
from adaptd.errors import Busy

if TYPE_CHECKING:
    from adaptd.config.settings import Settings

folder_argument = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))


@click.command()
@folder_argument
@data_dir_option
def backup(folder: Path, **options: Any) -> None:
    """Copy the database and stored files to a new FOLDER. The service may keep running."""
    from adaptd.store.backup import back_up

    with _naming_outages(options) as settings:
        click.echo(f"Backed up to {folder}: {_count(back_up(settings, folder))}.")


@click.command()
@folder_argument
@data_dir_option
@click.option("--replace", is_flag=True, help="Delete the data that the service has now.")
def restore(folder: Path, replace: bool, **options: Any) -> None:
    """Put a stopped service back as it was when FOLDER was backed up."""
    import adaptd.store.restore

    with _naming_outages(options) as settings:
        restored = adaptd.store.restore.restore(settings, folder, replace=replace)
    click.echo(f"Restored from {folder}: {_count(restored)}.")


@contextmanager
def _naming_outages(options: dict[str, Any]) -> Iterator["Settings"]:
    from sqlalchemy.exc import DBAPIError

    from adaptd.config.logs import configure_logging
    from adaptd.store.objects import StorageError

    configure_logging(settings := load_settings(options))
    try:
        yield settings
    except (DBAPIError, StorageError) as error:
        part = "storage" if isinstance(error, StorageError) else "database"
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Busy(f"The {part} failed: {cause}", code="unavailable") from None


def _count(prefixes: set[str]) -> str:
    kinds = Counter(prefix.partition("/")[0] for prefix in prefixes)
    return f"datasets {kinds['datasets']}, models {kinds['models']}, job results {kinds['jobs']}"
