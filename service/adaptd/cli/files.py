"""Files on the command line: the ones that become datasets, and the ones that results go to."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from adaptd.cli.display import Display
    from adaptd.client import Client
    from adaptd.schemas.datasets import Dataset

EXISTING = click.Path(exists=True, path_type=Path)
_ABOUT_NO_LABELS = {"no_label_column", "missing_label", "single_folder"}


class Destination(click.Path):
    """Checked at once, not after the job that fills it."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            self.fail(f"{path.parent} is not a folder that can be written to.", param, ctx)
        return path


def refuse_overwriting(out: Path | None, *inputs: Path) -> None:
    if out and out.exists() and any(out.samefile(path) for path in inputs):
        raise click.UsageError(f"--out would overwrite the input {out}.")


def column_options(*roles: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for role in reversed(roles):
            summary = f"The {role} column of a table, when it is not found by itself."
            command = click.option(f"--{role}-column", help=summary)(command)
        return command

    return decorate


def upload_path(
    client: "Client", display: "Display", path: Path, *, is_source: bool = False, **fields: Any
) -> "Dataset":
    with display.transfer(f"Uploading {path}") as on_progress:
        dataset = client.upload(path, on_progress=on_progress, **fields)
    classes = f"{len(dataset.classes)} classes" if dataset.labeled else "no labels"
    display.note(f"{path}: {dataset.size} {dataset.modality}s, {classes}")
    display.warn([it for it in dataset.warnings if is_source or it.code not in _ABOUT_NO_LABELS])
    return dataset
