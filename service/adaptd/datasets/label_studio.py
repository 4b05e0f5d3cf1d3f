"""Label Studio's exports."""

import re
from typing import Any
from urllib.parse import unquote

_SERVED_FILE = re.compile(r".*?/data/(?:upload/\d+/|local-files/\?d=)(.+)")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def flatten_task(record: Any) -> Any:
    """A task as its id, its data and a label column for each question. Other records pass."""
    match record:
        case {"data": dict(data), "annotations": list(annotations)} if all(
            isinstance(each, dict) and isinstance(each.get("result"), list) for each in annotations
        ):
            pass
        case _:
            return record
    task: dict[str, Any] = {"id": record["id"]} if "id" in record else {}
    chosen: dict[str, list[Any]] = {}
    for annotation in annotations:
        for result in () if annotation.get("was_cancelled") else annotation["result"]:
            match result:
                case {"from_name": str(question), "value": {"choices": list(choices)}}:
                    chosen.setdefault(question, []).extend(choices)
                case _:
                    task["annotations"] = "not choices"  # Shows as a column that was not used.
    return task | {"data": data, "label": chosen}


def original_names(path: str) -> list[str]:
    """What a file that Label Studio serves at this path may be called outside it."""
    served = _SERVED_FILE.fullmatch(path)
    if served is None:
        return []
    name = unquote(served[1])
    return [name, _UPLOAD_PREFIX.sub("", name)]
