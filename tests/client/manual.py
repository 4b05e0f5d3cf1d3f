"""The README and the docs, for the tests that run their examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def code_blocks(page, language, heading=None):
    """The fenced blocks of a page, or of its section under `## heading`."""
    text = (ROOT / page).read_text(encoding="utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
