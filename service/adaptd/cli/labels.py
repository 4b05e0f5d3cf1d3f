"""Commands that give labels to a target, and learn from them."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from adaptd.cli.connection import with_client
from adaptd.cli.files import Destination, exact_option
from adaptd.cli.jobs import job_argument
from adaptd.cli.run import finish_own_job

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client


@click.command()
@job_argument
@click.option(
    "--purpose",
    type=click.Choice(["measure", "teach"]),
    default="measure",
    show_default=True,
    help="Random items, or those that would help the model most.",
)
@click.option("--size", type=click.IntRange(1, 10_000), default=25, show_default=True)
@click.option("--out", type=Destination(), help="Write a CSV to fill in, instead of asking.")
@exact_option
@with_client()
def label(
    client: "Client",
    display: "Display",
    job_id: str,
    purpose: Literal["measure", "teach"],
    size: int,
    out: Path | None,
    exact: bool,
) -> None:
    """Label items of a job's target that have no label yet. Each answer is stored at once."""
    from adaptd.cli.labelling import Labelling, unlabelled_sample
    from adaptd.cli.verdict import describe_measured

    items, depth = unlabelled_sample(client, job_id, size, purpose)
    if out:
        display.guarded(client.save_sample(job_id, out, depth, purpose, exact=exact))
        display.result({"out": out}, f"Fill in {out}, then: adaptd labels {job_id} --import FILE")
        return
    check = Labelling(client, display, job_id).ask(items)
    lines = describe_measured(check.measured) if check.measured else []
    summary = f"The target has {len(check.labels)} labels. To learn from them: adaptd refine"
    display.result(check, *lines, f"{summary} {job_id}")


@click.command()
@click.argument("owner", metavar="DATASET|JOB")
@click.option("--out", type=Destination(), help="Export them here, as CSV.")
@exact_option
@click.option(
    "--import",
    "sheet",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Add those in a table with the columns id and label.",
)
@click.option("--encoding", help="The imported table's, when it is not found by itself.")
@click.option(
    "--set",
    "changes",
    type=(str, str),
    metavar="ID LABEL",
    multiple=True,
    help='Label one item; "" takes its label back. Repeatable.',
)
@click.option("--new-class", "new_classes", multiple=True, help="A class to add. Repeatable.")
@with_client()
def labels(
    client: "Client",
    display: "Display",
    owner: str,
    out: Path | None,
    exact: bool,
    sheet: Path | None,
    encoding: str | None,
    changes: tuple[tuple[str, str], ...],
    new_classes: tuple[str, ...],
) -> None:
    """List, correct, export or import the labels given to a dataset, or to a job's target."""
    if sum(map(bool, (out, sheet, changes))) > 1:
        raise click.UsageError("Give only one of --out, --import and --set.")
    dataset_id = client.job(owner).target_id if owner.startswith("job_") else owner
    if out:
        display.guarded(client.save_labels(dataset_id, out, exact=exact))
        display.result({"out": out}, f"Labels: {out}")
    elif sheet or changes:
        given = {item: label or None for item, label in changes}
        changed = (
            client.import_labels(dataset_id, sheet, new_classes, encoding)
            if sheet
            else client.set_labels(dataset_id, given, new_classes)
        )
        counts = f"Stored {changed.stored} and took back {changed.withdrawn}."
        display.result(changed, f"{counts} The dataset has {changed.total} labels.")
    else:
        display.table(client.labels(dataset_id), "id", "given", "random", "conflicts")


@click.command()
@job_argument
@click.option("--out", type=Destination(), help="Write the target's predictions here, as CSV.")
@exact_option
@click.option("--name", help="A name for the new job and its model; JOB's by default.")
@with_client()
def refine(
    client: "Client",
    display: "Display",
    job_id: str,
    out: Path | None,
    exact: bool,
    name: str | None,
) -> None:
    """Make a new model that also learns from the labels given to JOB's target."""
    finish_own_job(client, display, client.refine(job_id, name), out, exact)
