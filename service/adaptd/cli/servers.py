"""Commands that run the service. They import it late, so that other commands start quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from adaptd.settings import Settings

host_option = click.option("--host", help="Address to listen on; beyond loopback needs an API key.")
port_option = click.option("--port", type=click.IntRange(1, 65535), help="Port to listen on.")
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the embedded database, the queue and stored files.",
)


def load_settings(options: dict[str, Any]) -> "Settings":
    """Options that were given override the ADAPTD_* environment variables."""
    from adaptd.settings import Settings

    return Settings(**{name: value for name, value in options.items() if value is not None})


@click.command()
@host_option
@port_option
@data_dir_option
def serve(**options: Any) -> None:
    """Run the API and one worker, with no other server needed."""
    import adaptd.serve

    adaptd.serve.serve(load_settings(options))


@click.command()
@host_option
@port_option
@data_dir_option
def api(**options: Any) -> None:
    """Run the API alone, configured by ADAPTD_* variables."""
    import adaptd.serve

    adaptd.serve.run_api(load_settings(options))


@click.command()
@data_dir_option
def worker(**options: Any) -> None:
    """Run one worker alone, configured by ADAPTD_* variables."""
    import adaptd.serve

    adaptd.serve.run_worker(load_settings(options))
