"""Tables as downloads."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import StreamingResponse

Format = Literal["csv", "json"] | None
CSV_DOCUMENTED: dict[int | str, dict[str, object]] = {200: {"content": {"text/csv": {}}}}


def wants(request: Request, format: Format, kind: Literal["csv", "json"]) -> bool:
    media_type = "text/csv" if kind == "csv" else "application/json"
    accepted = request.headers.get("accept", "").startswith(media_type)
    return format == kind or (format is None and accepted)


def csv_download(
    lines: Iterable[str], name: str, headers: Mapping[str, str] | None = None
) -> StreamingResponse:
    """A name is a user's text, so it is made fit for a file system and for a header."""
    stem = re.sub(r'[\x00-\x1f\x7f-\x9f\\/:*?"<>|\u202a-\u202e\u2066-\u2069]+', "_", name)
    filename = f"{stem.strip(' .').encode()[:200].decode(errors='ignore') or 'download'}.csv"
    plain = re.sub("[^ -~]+|[%;]", "_", filename)
    disposition = f'attachment; filename="{plain}"'
    if not filename.isascii():
        disposition += f"; filename*=UTF-8''{quote(filename, safe='')}"
    all_headers = {"Content-Disposition": disposition, **(headers or {})}
    return StreamingResponse(lines, media_type="text/csv", headers=all_headers)
