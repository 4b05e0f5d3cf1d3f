"""Commands on one job."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from adaptd.cli.connection import with_client
from adaptd.cli.files import Destination

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client

job_argument = click.argument("job_id", metavar="JOB")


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
    from adaptd.cli.display import describe_report

    report = client.report(job_id)
    display.result(report, *describe_report(report))


@click.command()
@job_argument
@click.option("--out", type=Destination(), help="Write them here, as CSV.")
@with_client()
def predictions(client: "Client", display: "Display", job_id: str, out: Path | None) -> None:
    """Show or save a job's predictions."""
    show_predictions(client, display, job_id, out)


def show_predictions(client: "Client", display: "Display", job_id: str, out: Path | None) -> None:
    if out:
        client.save_predictions(job_id, out)
        display.result({"out": out}, f"Predictions: {out}")
    else:
        display.table(client.predictions(job_id), "id", "label", "confidence")
