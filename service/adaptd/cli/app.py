"""The `adaptd` command, and how its failures become one line and an exit code."""

import json
import signal
import sys
from typing import Any, NoReturn

import click

from adaptd.cli import backup, jobs, labels, models, run, servers, shipping, stored
from adaptd.cli.connection import JSON_MODE
from adaptd.errors import AdaptdError

FAILED, REFUSED, NOT_FOUND, UNAVAILABLE, INTERRUPTED = 1, 3, 4, 5, 130  # click's usage errors are 2


def _exit_code(error: AdaptdError) -> int:
    if error.status == 404:
        return NOT_FOUND
    if error.status in (429, 502, 503, 504):
        return UNAVAILABLE
    return REFUSED if error.status < 500 else FAILED


def _fail(context: click.Context, code: str, detail: str, exit_code: int) -> NoReturn:
    from adaptd.cli.display import in_option_names, visible

    if context.meta.get(JSON_MODE):
        click.echo(json.dumps({"error": {"code": code, "message": detail}}))
    click.echo(f"Error: {visible(in_option_names(detail))}", err=True)
    sys.exit(exit_code)


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except AdaptdError as error:
            _fail(context, error.code, error.detail, _exit_code(error))
        except BrokenPipeError:
            raise  # `adaptd jobs | head`: click ends quietly
        except OSError as error:
            _fail(context, "system_error", str(error), FAILED)
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            _fail(context, "interrupted", "Interrupted.", INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="adaptd")
def main() -> None:
    """Adapt a classifier from labelled source data to an unlabelled target.

    Start with: adaptd run SOURCE TARGET --out predictions.csv
    """


for module in (run, jobs, labels, models, shipping, stored, servers, backup):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            main.add_command(command)
