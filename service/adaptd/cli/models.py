"""Commands on one model."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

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
from adaptd.cli.jobs import PREDICTION_FIELDS, include_option, show_predictions
from adaptd.cli.run import discard, follow_own_job
from adaptd.datasets.kinds import Kind, kind_of_name
from adaptd.errors import AdaptdError

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client
    from adaptd.client.client import Extra
    from adaptd.schemas.jobs import Job


@click.command()
@click.argument("model")
@click.argument("paths", metavar="[PATH|DATASET]...", nargs=-1, type=PathOrDataset())
@click.option("--text", "texts", multiple=True, help="A text to label. Repeatable.")
@click.option("--out", type=Destination(), help="Write the predictions here, as CSV.")
@exact_option
@include_option
@click.option("--keep", is_flag=True, help="Keep the uploaded dataset, to label it and refine.")
@reading_options("text", "id")
@with_client()
def predict(
    client: "Client",
    display: "Display",
    model: str,
    paths: tuple[Path | str, ...],
    texts: tuple[str, ...],
    out: Path | None,
    exact: bool,
    include: "tuple[Extra, ...]",
    keep: bool,
    **reading: Any,
) -> None:
    """Label new items with MODEL, an id or an alias.

    Give image files, or --text, or one folder, archive, table or dataset id, which a worker labels.
    """
    if bool(paths) == bool(texts):
        raise click.UsageError("Give either files or --text.")
    refuse_overwriting(out, *paths)
    if len(paths) == 1 and not _is_image(paths[0]):
        model_id = client.model(model).id
        with ExitStack() as undo:
            if isinstance(data := paths[0], Path):
                data = upload_path(client, display, data, **reading).id
                if not keep:
                    undo.callback(discard, client, data)
            job = follow_own_job(client, display, client.predict_dataset(model_id, data))
            _show_bulk(client, display, job, out, exact, include)
        return
    if include or keep or any(isinstance(path, str) for path in paths):
        raise click.UsageError("--include, --keep and a dataset's id are for one dataset alone.")
    predictions = (
        client.predict_texts(model, texts) if texts else client.predict_images(model, paths)
    )
    if out:
        from adaptd.schemas.predictions_csv import csv_lines, needs_guard

        rows = [(row.id, row.label, row.confidence, row.unknown) for row in predictions]
        out.write_text("".join(csv_lines(rows, exact=exact)), encoding="utf-8", newline="")
        display.guarded(0 if exact else sum(needs_guard(cell) for row in rows for cell in row))
        display.result({"out": out}, f"Predictions: {out}")
    else:
        display.table(predictions, *PREDICTION_FIELDS)


def _show_bulk(
    client: "Client",
    display: "Display",
    job: "Job",
    out: Path | None,
    exact: bool,
    include: "tuple[Extra, ...]",
) -> None:
    """The assessment goes to standard error, which leaves standard output to the predictions."""
    from adaptd.cli.verdict import describe_batch

    show_predictions(client, display, job.id, out, exact, include)
    try:
        lines = describe_batch(client.report(job.id))
    except AdaptdError as error:
        if error.code != "no_report":
            raise
        lines = [error.detail]
    for line in [*lines, f"Job: {job.id}"]:
        display.note(line)


def _is_image(path: Path | str) -> bool:
    return isinstance(path, Path) and path.is_file() and kind_of_name(path.name) is Kind.IMAGE


@click.command()
@click.argument("model")
@click.option("--out", type=Destination(), required=True, help="The zip file to write.")
@click.option(
    "--format", type=click.Choice(["bundle", "onnx"]), default="bundle", show_default=True
)
@with_client()
def export(
    client: "Client", display: "Display", model: str, out: Path, format: Literal["bundle", "onnx"]
) -> None:
    """Save MODEL as a zip that predicts without the service."""
    with display.transfer(f"Exporting {model}"):
        client.export(model, out, format)
    display.result({"out": out}, f"Exported: {out}")


@click.command("import")
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@with_client(creates_data=True)
def import_bundle(client: "Client", display: "Display", bundle: Path) -> None:
    """Add a model from an exported bundle."""
    with display.transfer(f"Uploading {bundle}") as on_progress:
        model = client.import_model(bundle, on_progress)
    display.result(model, f"Model: {model.id}")
