"""Commands that run the service. They import it late, so that other commands start quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adaptd.errors import InvalidInput

if TYPE_CHECKING:
    from adaptd.config.settings import Settings

host_option = click.option("--host", help="Address to listen on; beyond loopback needs an API key.")
port_option = click.option("--port", type=click.IntRange(1, 65535), help="Port to listen on.")
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the embedded database, the queue and stored files.",
)


def load_settings(options: dict[str, Any]) -> "Settings":
    """Options that were given override the ADAPTD_* environment variables."""
    from pydantic import ValidationError

    from adaptd.config.settings import Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        # Values are left out: they may be secrets.
        problems = (
            "".join(f"ADAPTD_{name}: ".upper() for name in problem["loc"][:1]) + problem["msg"]
            for problem in error.errors()
        )
        raise InvalidInput("; ".join(problems), code="invalid_setting") from error
    except ValueError as error:
        raise InvalidInput(str(error), code="invalid_setting") from error


@click.command()
@host_option
@port_option
@data_dir_option
@click.option("--until-unused", is_flag=True, hidden=True)  # how adaptd.launch.embedded starts it
def serve(until_unused: bool, **options: Any) -> None:
    """Run the API and one worker, with no other server needed."""
    import adaptd.launch.serve
    from adaptd.launch.embedded import announce, stop_when_unused

    settings = load_settings(options)
    with announce(settings):
        if until_unused:
            stop_when_unused(settings.data_dir)
        adaptd.launch.serve.serve(settings)


@click.command()
@host_option
@port_option
@data_dir_option
def api(**options: Any) -> None:
    """Run the API alone, configured by ADAPTD_* variables."""
    import adaptd.launch.serve

    adaptd.launch.serve.run_api(load_settings(options))


@click.command()
@data_dir_option
def worker(**options: Any) -> None:
    """Run one worker alone, configured by ADAPTD_* variables."""
    import adaptd.launch.serve

    adaptd.launch.serve.run_worker(load_settings(options))
