"""What commands print. Results go to standard output; progress and warnings to standard error."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import click
from pydantic_core import to_json
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from adaptd.client import Client
from adaptd.schemas.jobs import Job

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FIELDS = re.compile(r"\b((text|label|id)_column|trainable_blocks|exact_labels)\b")


def visible(text: str) -> str:
    """Names and labels come from data, so they must not be able to steer the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def in_option_names(message: str) -> str:
    """The service names a request's fields, which are options here."""
    message = message.replace("list it in new_classes", "name it with --new-class")
    message = message.replace("anyway, set force", "anyway, add --force")
    return _FIELDS.sub(lambda field: f"--{field[0].replace('_', '-')}", message)


class Display:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._console = Console(stderr=True)
        self._warned: set[str] = set()

    def result(self, document: Any, *lines: str) -> None:
        """Prints `document` for scripts, or `lines` for people."""
        if self._as_json:
            click.echo(to_json(document, indent=2).decode())
        else:
            click.echo("\n".join(map(visible, lines)))

    def table(self, items: Iterable[Any], *fields: str) -> None:
        items = list(items)
        rows = [[field.upper() for field in fields]]
        rows += [[_cell(getattr(item, field)) for field in fields] for item in items]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        self.result(items, *("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows))

    def note(self, text: str, *, newline: bool = True) -> None:
        click.echo(visible(text), err=True, nl=newline)

    def warn(self, warnings: Sequence[Any]) -> None:
        """A job repeats the warnings of its datasets, each after the dataset's name."""
        shown = tuple(self._warned)
        for warning in warnings:
            if not warning.message.endswith(shown):
                self._warned.add(warning.message)
                self.note(f"Warning: {in_option_names(warning.message)}")

    def guarded(self, cells: int) -> None:
        if cells:
            self.note(
                f"Warning: {cells:,} cells got a leading ' so that a spreadsheet will not run "
                "them. --exact writes them as they are."
            )

    @contextmanager
    def transfer(self, title: str) -> Iterator[Callable[[int, int], None]]:
        with self._bar(title) as update:
            yield lambda done, total: update(completed=done, total=total)

    def follow(self, client: Client, job_id: str) -> Job:
        """Waits for a job with a bar on a terminal, and with a line per stage elsewhere."""
        stages: list[str] = []
        with self._bar("queued") as update:

            def show(job: Job) -> None:
                stage = job.progress.stage or job.status
                seconds = job.progress.eta_seconds
                left = f"{timedelta(seconds=round(seconds))} left" if seconds else ""
                update(description=stage, completed=job.progress.fraction, total=1, left=left)
                if stage not in stages and not self._console.is_terminal:
                    stages.append(stage)
                    self.note(f"{job.progress.fraction:4.0%} {stage}")

            job = client.wait(job_id, show)
        self.warn(job.warnings)
        return job

    @contextmanager
    def _bar(self, title: str) -> Iterator[Callable[..., None]]:
        progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}"),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )
        with progress:
            task = progress.add_task(visible(title), total=None, left="")
            yield lambda **changes: progress.update(task, **changes)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(value, list):
        return visible(", ".join(value)) or "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else visible(str(value))
