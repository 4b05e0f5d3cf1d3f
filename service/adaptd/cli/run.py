"""`adaptd run`: from folders or files to predictions."""

import json
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adaptd.cli.connection import with_client
from adaptd.cli.files import (
    Destination,
    PathOrDataset,
    exact_option,
    reading_options,
    refuse_overwriting,
    upload_path,
)
from adaptd.datasets.text import single_line
from adaptd.errors import AdaptdError

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client
    from adaptd.schemas.datasets import Dataset
    from adaptd.schemas.jobs import Job

_READING_OPTIONS = "text_column", "encoding", "sheet", "exact_labels"


def _parse_params(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    params = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.")
        try:
            params[name] = json.loads(value, parse_constant=str)
        except ValueError:
            params[name] = value
    return params


def _parse_depth(_: click.Context, __: click.Parameter, depth: str | None) -> int | str | None:
    if depth is None or depth == "all":
        return depth
    if not depth.isdecimal():
        raise click.BadParameter(f"{depth!r} is neither a number of blocks nor 'all'.")
    return int(depth)


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, type=PathOrDataset())
@click.argument("target", type=PathOrDataset())
@click.option("--out", type=Destination(), help="Write the target's predictions here, as CSV.")
@exact_option
@click.option("--model", help="A model or alias to adapt to TARGET, in place of sources.")
@click.option(
    "--learn-from-target-labels", is_flag=True, help="Learn from the labels that TARGET has."
)
@click.option("--method", help="A method's name. The default, auto, chooses by itself.")
@click.option("--backbone", help="A Hugging Face model id.")
@click.option("--trainable-blocks", metavar="N|all", callback=_parse_depth, help="Blocks to train.")
@click.option("--recipe", type=click.Choice(["default", "paper"]), help="Whose schedule to use.")
@click.option(
    "--param",
    "params",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_params,
    help="An option of the method. Repeatable.",
)
@click.option("--seed", type=int, help="Seeds every random choice.")
@click.option("--name", help="A name for the job and its model; SOURCE → TARGET by default.")
@reading_options("text", "label", "id")
@click.option("--exact-labels", is_flag=True, help="Keep classes apart that differ only in case.")
@with_client(creates_data=True)
def run(
    client: "Client",
    display: "Display",
    sources: tuple[Path | str, ...],
    target: Path | str,
    out: Path | None,
    exact: bool,
    model: str | None,
    label_column: str | None,
    id_column: str | None,
    **options: Any,
) -> None:
    """Adapt from labelled SOURCE data, or from a --model, to a TARGET.

    Each is a folder, an archive, a table or a dataset's id; several sources are pooled.
    --id-column applies to the target, and --label-column to what is learned from.
    """
    if bool(sources) == bool(model):
        raise click.UsageError("Give either SOURCE and TARGET, or --model and TARGET.")
    refuse_overwriting(out, *sources, target)
    reading = {name: options.pop(name) for name in _READING_OPTIONS}
    with ExitStack() as undo:

        def dataset(data: Path | str, **fields: Any) -> "Dataset":
            if isinstance(data, str):
                return client.dataset(data)
            uploaded = upload_path(client, display, data, **reading, **fields)
            undo.callback(discard, client, uploaded.id)
            return uploaded

        starts = [dataset(data, is_source=True, label_column=label_column) for data in sources]
        taught_column = label_column if options["learn_from_target_labels"] else None
        end = dataset(target, id_column=id_column, label_column=taught_column)
        origin = model or " + ".join(start.name for start in starts)
        options["name"] = options["name"] or single_line(f"{origin} → {end.name}")[:200]
        given = {field: value for field, value in options.items() if value not in (None, {})}
        job = (
            client.refresh(model, end.id, **given)
            if model
            else client.adapt([start.id for start in starts], end.id, **given)
        )
        undo.pop_all()
    finish_own_job(client, display, job, out, exact)


def finish_own_job(
    client: "Client", display: "Display", job: "Job", out: Path | None, exact: bool
) -> None:
    """Follows an adaptation, and prints its verdict."""
    from adaptd.cli.verdict import describe_curve, describe_report

    job = follow_own_job(client, display, job)
    report = client.report(job.id)
    lines, document = describe_report(report), dict[str, Any](job=job, report=report)
    if job.request.get("refines"):
        document["curve"] = client.curve(job.id)
        lines += describe_curve(document["curve"])
    lines += [f"Job: {job.id}", f"Model: {job.model_id}"]
    if report.needs_labels:
        lines.append(f"Next: adaptd label {job.id} --purpose teach, then adaptd refine {job.id}")
    if out:
        display.guarded(client.save_predictions(job.id, out, exact=exact))
        lines.append(f"Predictions: {out}")
    display.result(document, *lines)


def follow_own_job(client: "Client", display: "Display", job: "Job") -> "Job":
    """Ctrl-C cancels the job, which would otherwise hold up the next one."""
    try:
        display.note(f"Started job {job.id}")
        display.warn(job.warnings)
        return display.follow(client, job.id)
    except KeyboardInterrupt:
        with suppress(AdaptdError):
            display.note(f"Job {job.id} is {client.cancel(job.id).status}")
        raise


def discard(client: "Client", dataset_id: str) -> None:
    """Tidying up must not hide the error that led to it."""
    with suppress(AdaptdError):
        client.delete("dataset", dataset_id)
