"""Labelling in a terminal. Classes are typed by name: a number could be a class itself."""

import sys
from collections.abc import Sequence

from adaptd.cli.display import Display
from adaptd.client import Client, ServiceError
from adaptd.datasets.spellings import ClassFinder, label_key
from adaptd.schemas.labels import ItemToLabel, LabelCheck, Purpose
from adaptd.schemas.measured import NO_CLASS

_MAX_SAMPLE = 10_000
_LISTED_CLASSES = 40
_HELP = (
    "Type a class or its start. /none: of no class. /new NAME: add a class. /all: the whole "
    "text. /back: the item before. /skip: the next one. /quit: stop."
)


def unlabelled_sample(
    client: Client, job_id: str, size: int, purpose: Purpose
) -> tuple[list[ItemToLabel], int]:
    """The sample's next `size` items with no label, and how large a sample holds them."""
    labelled = len(client.check_labels(job_id).labels) if purpose == "measure" else 0
    sample = client.sample(job_id, min(size + labelled, _MAX_SAMPLE), purpose)
    places = [place for place, item in enumerate(sample) if item.given is None][:size]
    return [sample[place] for place in places], max(places, default=0) + 1


class Labelling:
    def __init__(self, client: Client, display: Display, job_id: str) -> None:
        self._client, self._display, self._job = client, display, client.job(job_id)
        self._check = client.check_labels(job_id)

    def ask(self, items: Sequence[ItemToLabel]) -> LabelCheck:
        classes = self._check.classes
        more = f" and {len(classes) - _LISTED_CLASSES} more" * (len(classes) > _LISTED_CLASSES)
        self._display.note(f"Classes: {', '.join(classes[:_LISTED_CLASSES])}{more}")
        self._display.note(_HELP)
        place = 0
        while place < len(items):
            item = items[place]
            self._show(f"[{place + 1}/{len(items)}] {item.id}", item.text or "")
            if item.truncated:
                self._display.note("[cut here; /all shows the rest]")
            if (step := self._answer(item)) is None:
                break
            place = max(0, place + step)
        return self._check

    def _answer(self, item: ItemToLabel) -> int | None:
        """How many items to move on, or None to stop."""
        while True:
            given = self._check.labels.get(item.id)
            self._display.note(f"Label (now {given}): " if given else "Label: ", newline=False)
            if not (line := sys.stdin.readline()):
                return None
            typed = line.strip()
            # A class whose name looks like a command is still that class.
            is_class = ClassFinder(self._check.classes).find(typed) is not None
            command, _, rest = ("", "", "") if is_class else typed.partition(" ")
            if command in (moves := {"/quit": None, "/back": -1, "/skip": 1}):
                return moves[command]
            if command == "/all" and item.text:
                self._show(item.id, self._client.text(self._job.target_id, item.index))
            elif command == "/new" and rest:
                if self._store(item, rest, [rest]):
                    return 1
            elif typed and (not command.startswith("/") or command == "/none"):
                if self._store(item, NO_CLASS if command == "/none" else self._completed(typed)):
                    return 1
            else:
                self._display.note(_HELP)

    def _completed(self, typed: str) -> str:
        classes = self._check.classes
        begun = [name for name in classes if label_key(name).startswith(label_key(typed))]
        return ClassFinder(classes).find(typed) or (begun[0] if len(begun) == 1 else typed)

    def _store(self, item: ItemToLabel, label: str, new_classes: Sequence[str] = ()) -> bool:
        try:
            self._check = self._client.check_labels(self._job.id, {item.id: label}, new_classes)
        except ServiceError as error:
            if error.status != 422:
                raise
            self._display.note(error.detail.replace("list it in new_classes", "type /new NAME"))
            return False
        self._display.note(f"→ {self._check.labels[item.id]}")
        return True

    def _show(self, title: str, text: str) -> None:
        for line in ["", title, *text.splitlines()]:
            self._display.note(line)
