"""Files on the command line: the ones that become datasets, and the ones that results go to."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client
    from adaptd.schemas.datasets import Dataset

exact_option = click.option(
    "--exact", is_flag=True, help="Write cells as they are, even if a spreadsheet would run them."
)


class PathOrDataset(click.Path):
    """A Path that exists, or else a dataset's id as a string."""

    def __init__(self) -> None:
        super().__init__(exists=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if re.fullmatch("ds_[0-9a-f]+", str(value)) and not Path(value).exists():
            return value
        return super().convert(value, param, ctx)


class Destination(click.Path):
    """Checked at once, not after the job that fills it."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            self.fail(f"{path.parent} is not a folder that can be written to.", param, ctx)
        return path


def refuse_overwriting(out: Path | None, *inputs: Path | str) -> None:
    if (
        out
        and out.exists()
        and any(out.samefile(path) for path in inputs if isinstance(path, Path))
    ):
        raise click.UsageError(f"--out would overwrite the input {out}.")


def reading_options(*roles: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in (
            click.option("--encoding", help="Of text files, when it is not found by itself."),
            click.option("--sheet", help="The sheet of a workbook, by name or position from 1."),
        ):
            command = option(command)
        for role in reversed(roles):
            summary = f"The {role} column of a table, when it is not found by itself."
            command = click.option(f"--{role}-column", help=summary)(command)
        return command

    return decorate


def upload_path(
    client: "Client", display: "Display", path: Path, *, is_source: bool = False, **fields: Any
) -> "Dataset":
    from adaptd.schemas.jobs import ABOUT_NO_LABELS

    with display.transfer(f"Uploading {path}") as on_progress:
        dataset = client.upload(path, on_progress=on_progress, **fields)
    classes = f"{len(dataset.classes)} classes" if dataset.labeled else "no labels"
    display.note(f"{path}: {dataset.size} {dataset.modality}s, {classes}")
    display.warn([it for it in dataset.warnings if is_source or it.code not in ABOUT_NO_LABELS])
    return dataset
