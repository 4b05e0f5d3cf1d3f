"""The options that every command on a service shares, and the client that they lead to."""

import functools
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adaptd.cli.servers import data_dir_option, load_settings
from adaptd.errors import NotFound

if TYPE_CHECKING:
    from adaptd.client import Client

JSON_MODE = "adaptd.json"

Command = Callable[..., None]


def with_client(*, creates_data: bool = False) -> Callable[[Command], Command]:
    """Passes a client and a display as the command's first two arguments."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--url",
            envvar="ADAPTD_URL",
            show_envvar=True,
            help="A running service. Without it, the service on --data-dir is used or started.",
        )
        @data_dir_option
        @click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
        @functools.wraps(command)
        def connected(url: str | None, data_dir: Path | None, as_json: bool, **rest: Any) -> None:
            from adaptd.cli.display import Display

            context = click.get_current_context()
            context.meta[JSON_MODE] = as_json
            if data_dir:
                if context.get_parameter_source("url") is click.core.ParameterSource.COMMANDLINE:
                    raise click.UsageError("Give either --url or --data-dir.")
                url = None
            # Being told to stop cleans up as Ctrl-C does.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with _connect(url, data_dir, creates_data) as client:
                command(client, Display(as_json), **rest)

        return connected

    return decorate


@contextmanager
def _connect(url: str | None, data_dir: Path | None, creates_data: bool) -> Iterator["Client"]:
    from adaptd.client import Client

    if url:
        with Client(url) as client:
            yield client
        return

    from adaptd.launch.embedded import embedded_service

    folder = load_settings({"data_dir": data_dir}).data_dir
    if not creates_data and not folder.is_dir():
        raise NotFound(
            f"There is no data folder {folder}. Name one with --data-dir, or a running service "
            "with --url."
        )
    with embedded_service(folder) as url, Client(url) as client:
        yield client
