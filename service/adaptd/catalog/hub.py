"""Finds a backbone's files, on the Hugging Face hub or in the operator's folder."""

from fnmatch import fnmatchcase
from pathlib import Path

from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"

# No code and no pickled weights are ever fetched.
ALL_FILES = (
    CONFIG,
    WEIGHTS,
    TOKENIZER,
    "tokenizer_config.json",
    "special_tokens_map.json",
    "spiece.model",
    "preprocessor_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)


class BackboneUnavailable(InvalidInput):
    code = "backbone_unavailable"


def is_allowed(name: str, options: RuntimeSettings) -> bool:
    patterns = options.allowed_backbones
    return patterns is None or any(fnmatchcase(name, pattern) for pattern in patterns)


def check_allowed(name: str, options: RuntimeSettings) -> None:
    if not is_allowed(name, options):
        raise InvalidInput(
            f"This service does not allow the backbone {name!r}. "
            f"Set `backbone` to one that matches {options.allowed_backbones}.",
            code="backbone_not_allowed",
        )


def fetch_backbone(
    name: str,
    options: RuntimeSettings,
    *,
    revision: str | None = None,
    files: tuple[str, ...] = ALL_FILES,
) -> Path:
    """The folder that holds those of `files` that the backbone has."""
    if options.backbone_dir is None:
        folder = _download(name, revision, files)
    else:
        folder = options.backbone_dir / name
    for required in (CONFIG, WEIGHTS):
        if required in files and not (folder / required).is_file():
            place = "on the hub" if options.backbone_dir is None else "in this service's folder"
            raise BackboneUnavailable(f"The backbone {name!r} has no {required} {place}.")
    return folder


def _download(name: str, revision: str | None, files: tuple[str, ...]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(files)))
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise  # a full disk is not the backbone's fault
        raise BackboneUnavailable(
            f"The backbone {name!r} could not be downloaded ({type(error).__name__}). "
            "Check that it is a public Hugging Face model id and that the hub can be reached."
        ) from error
