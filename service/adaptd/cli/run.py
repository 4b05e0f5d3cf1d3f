"""`adaptd run`: from folders or files to predictions."""

import json
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adaptd.cli.connection import with_client
from adaptd.cli.files import EXISTING, Destination, column_options, refuse_overwriting, upload_path
from adaptd.datasets.text import single_line
from adaptd.errors import AdaptdError

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client
    from adaptd.schemas.jobs import Job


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
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=EXISTING)
@click.argument("target", type=EXISTING)
@click.option("--out", type=Destination(), help="Write the target's predictions here, as CSV.")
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
@column_options("text", "label", "id")
@with_client(creates_data=True)
def run(
    client: "Client",
    display: "Display",
    sources: tuple[Path, ...],
    target: Path,
    out: Path | None,
    text_column: str | None,
    label_column: str | None,
    id_column: str | None,
    **options: Any,
) -> None:
    """Adapt from labelled SOURCE data to a TARGET.

    Each is a folder, an archive or a table; several sources are pooled. --label-column applies to
    the sources, --id-column to the target, and --text-column to both.
    """
    from adaptd.cli.display import describe_report

    refuse_overwriting(out, *sources, target)
    with ExitStack() as undo:

        def upload(path: Path, **fields: Any) -> str:
            dataset = upload_path(client, display, path, text_column=text_column, **fields)
            undo.callback(discard, client, dataset.id)
            return dataset.id

        source_ids = [upload(path, is_source=True, label_column=label_column) for path in sources]
        target_id = upload(target, id_column=id_column)
        options["name"] = options["name"] or _name_of(sources, target)
        given = {field: value for field, value in options.items() if value is not None}
        job = client.adapt(source_ids, target_id, **given)
        undo.pop_all()
    job = follow_own_job(client, display, job)
    report = client.report(job.id)
    lines = [*describe_report(report), f"Job: {job.id}", f"Model: {job.model_id}"]
    if out:
        client.save_predictions(job.id, out)
        lines.append(f"Predictions: {out}")
    display.result({"job": job, "report": report}, *lines)


def _name_of(sources: tuple[Path, ...], target: Path) -> str:
    *starts, end = (path.resolve().name for path in (*sources, target))
    return single_line(f"{' + '.join(starts)} → {end}")[:200]


def follow_own_job(client: "Client", display: "Display", job: "Job") -> "Job":
    """Ctrl-C cancels the job, which would otherwise hold up the next one."""
    try:
        display.note(f"Started job {job.id}")
        return display.follow(client, job.id)
    except KeyboardInterrupt:
        with suppress(AdaptdError):
            display.note(f"Job {job.id} is {client.cancel(job.id).status}")
        raise


def discard(client: "Client", dataset_id: str) -> None:
    """Tidying up must not hide the error that led to it."""
    with suppress(AdaptdError):
        client.delete("dataset", dataset_id)
