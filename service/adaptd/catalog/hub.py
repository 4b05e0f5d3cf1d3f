"""Finds a backbone's files, on the Hugging Face hub or in the operator's folder."""

import time
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import AdaptdError, Busy, InvalidInput

if TYPE_CHECKING:
    import httpx2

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

# The suggested and the second backbones, so that a change on the hub changes no result.
PINNED = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "intfloat/e5-base-v2": "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "intfloat/e5-large-v2": "f169b11e22de13617baa190a028a32f3493550b6",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": (
        "4328cf26390c98c5e3c738b4460a05b95f4911f5"
    ),
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet50.tv_in1k": "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
    "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k": "7d3afdd0cf93ad84d986eb2d6bcc5812ebd0b106",
}

_PAUSE_SECONDS = (0, 0.5, 1.5)  # before each try


class BackboneUnavailable(InvalidInput):
    code = "backbone_unavailable"


class HubOutage(Busy):
    code = "hub_unavailable"
    retry_after_seconds = 10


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
        folder = _download(name, revision or PINNED.get(name), files)
    else:
        folder = options.backbone_dir / name
    for required in (CONFIG, WEIGHTS):
        if required in files and not (folder / required).is_file():
            place = "on the hub" if options.backbone_dir is None else "in this service's folder"
            raise BackboneUnavailable(f"The backbone {name!r} has no {required} {place}.")
    return folder


def _download(name: str, revision: str | None, files: tuple[str, ...]) -> Path:
    """Asks the hub only for what is not cached, so a stalled hub holds up nothing else."""
    from huggingface_hub import get_cached_repo_tree, is_offline_mode, snapshot_download
    from huggingface_hub.errors import CachedRepoTreeNotFoundError, LocalEntryNotFoundError

    def snapshot(*, local: bool) -> Path:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=list(files), local_files_only=local
            )
        )

    # Only with the hub's list of files can a whole copy be told from part of one.
    with suppress(CachedRepoTreeNotFoundError, LocalEntryNotFoundError, ValueError):
        get_cached_repo_tree(name, revision=revision)
        return snapshot(local=True)
    failure: AdaptdError = BackboneUnavailable(
        f"The backbone {name!r} is not in the Hugging Face cache, and HF_HUB_OFFLINE is set."
    )
    for pause in () if is_offline_mode() else _PAUSE_SECONDS:
        time.sleep(pause)
        try:
            _reach(name, revision)
            return snapshot(local=False)
        except Exception as error:
            if isinstance(error, OSError) and error.errno:
                raise  # a full disk is not the backbone's fault
            if not isinstance(failure := _explain(name, error), HubOutage):
                raise failure from error
    with suppress(LocalEntryNotFoundError, ValueError):  # a copy that another program cached
        return snapshot(local=True)
    raise failure


def _reach(name: str, revision: str | None) -> None:
    """One quick question, since a download would retry for minutes and then hide the cause."""
    from huggingface_hub import HfApi, get_session
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    if _limit_silence not in (hooks := get_session().event_hooks["request"]):
        hooks.append(_limit_silence)
    HfApi().model_info(name, revision=revision)


def _limit_silence(request: "httpx2.Request") -> None:
    """The hub's client sets no timeout on its API calls."""
    from huggingface_hub.constants import HF_HUB_DOWNLOAD_TIMEOUT

    asked = request.extensions["timeout"].items()
    timeouts = {phase: seconds or HF_HUB_DOWNLOAD_TIMEOUT for phase, seconds in asked}
    # Mirrors advise an HF_HUB_ETAG_TIMEOUT of years, which overflows the wait for a connection.
    request.extensions["timeout"] = timeouts | {"connect": HF_HUB_DOWNLOAD_TIMEOUT}


def _explain(name: str, error: BaseException) -> AdaptdError:
    """Only the hub's own refusal, or a malformed id, is the backbone's fault."""
    from huggingface_hub.errors import HFValidationError

    while not hasattr(error, "response") and error.__cause__:
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", 0)
    cause = f"HTTP {status}" if status else type(error).__name__
    if isinstance(error, HFValidationError) or (400 <= status < 500 and status not in (408, 429)):
        return BackboneUnavailable(
            f"The backbone {name!r} could not be downloaded ({cause}). Check that it is a Hugging "
            "Face model id. A private or gated one needs HF_TOKEN to be set for the service."
        )
    return HubOutage(
        f"The Hugging Face hub is unavailable ({cause}), and this machine has no copy of {name!r} "
        "yet. Try again later."
    )
