"""The one normal form of a text, shared by uploads and `/predict`."""

import re
import unicodedata

_TERMINAL_COLOUR = re.compile("\x1b\\[[0-9;]*m")
# Control characters that mean nothing in prose, byte-order marks, and the halves of surrogate
# pairs that a cut-off emoji leaves in JSON, which UTF-8 cannot hold.
_NOISE = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")


def clean_text(text: str) -> str:
    text = _NOISE.sub("", _TERMINAL_COLOUR.sub("", text))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text).strip()


def single_line(text: str) -> str:
    return " ".join(clean_text(text).split())
