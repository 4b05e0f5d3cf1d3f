"""Commands on one job."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adaptd.cli.connection import with_client
from adaptd.cli.files import Destination, exact_option

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client
    from adaptd.client.client import Extra

job_argument = click.argument("job_id", metavar="JOB")
include_option = click.option(
    "--include",
    type=click.Choice(["text", "runner_up"]),
    multiple=True,
    help="Another column. Repeatable.",
)
PREDICTION_FIELDS = "id", "label", "confidence", "unknown"


@click.command()
@job_argument
@with_client()
def watch(client: "Client", display: "Display", job_id: str) -> None:
    """Follow a job until it ends. Ctrl-C does not cancel it."""
    job = display.follow(client, job_id)
    display.result(job, f"Job {job.id} succeeded", f"Model: {job.model_id}")


@click.command()
@job_argument
@with_client()
def cancel(client: "Client", display: "Display", job_id: str) -> None:
    """Stop a queued or running job."""
    job = client.cancel(job_id)
    display.result(job, f"Job {job.id} is {job.status}")


@click.command()
@job_argument
@with_client()
def report(client: "Client", display: "Display", job_id: str) -> None:
    """Show a job's verdict; --json has the whole report."""
    from adaptd.cli.verdict import describe_report

    report = client.report(job_id)
    display.result(report, *describe_report(report))


@click.command()
@job_argument
@click.option("--out", type=Destination(), help="Write them here, as CSV.")
@exact_option
@include_option
@with_client()
def predictions(client: "Client", display: "Display", job_id: str, **output: Any) -> None:
    """Show or save a job's predictions."""
    show_predictions(client, display, job_id, **output)


def show_predictions(
    client: "Client",
    display: "Display",
    job_id: str,
    out: Path | None,
    exact: bool,
    include: "Sequence[Extra]",
) -> None:
    if out:
        display.guarded(client.save_predictions(job_id, out, exact=exact, include=include))
        display.result({"out": out}, f"Predictions: {out}")
    else:
        display.table(client.predictions(job_id, include=include), *PREDICTION_FIELDS, *include)
