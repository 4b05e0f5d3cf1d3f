"""Everything an operator can set, as ADAPTD_* environment variables."""

import base64
import json
from pathlib import Path
from typing import Literal

from pydantic import (
    Field,
    HttpUrl,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from adaptd.config.limits import GIB, MIB, DatasetLimits
from adaptd.config.runtime import RuntimeSettings, ServingSettings

PREFIX = "ADAPTD_"
_MIN_SECRET_BYTES = 24  # as Standard Webhooks asks


class Settings(BaseSettings, DatasetLimits, ServingSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True
    )

    host: str = Field(default="127.0.0.1", description="Beyond loopback needs an API key")
    port: int = Field(default=8000, ge=1, le=65535, description="Where the API listens")
    api_key: SecretStr | None = Field(default=None, description="Sent as `Authorization: Bearer`")
    allow_open_bind: bool = Field(
        default=False, description="Bind beyond loopback without a key, as a container must"
    )

    data_dir: Path = Field(
        default=Path("~/.adaptd"), description="Holds the embedded database, queue and files"
    )
    cache_dir: Path | None = Field(
        default=None, description="Features, local copies and scratch; `DATA_DIR/cache` if unset"
    )
    keep_features: bool = Field(
        default=False, description="Keep deleted datasets' features, for benchmarks on public data"
    )
    database_url: SecretStr | None = Field(
        default=None, description="`postgresql://…`; SQLite in the data folder if unset"
    )
    broker_url: SecretStr | None = Field(
        default=None, description="`redis://…`; SQLite in the data folder if unset"
    )
    storage_url: str | None = Field(
        default=None, description="`s3://bucket/prefix` or `file:///…`; `DATA_DIR/objects` if unset"
    )
    s3_endpoint: str | None = Field(default=None, description="For a server other than AWS")
    s3_region: str = Field(default="us-east-1", description="The bucket's region")
    s3_access_key_id: str | None = Field(default=None, description="Required with `s3://`")
    s3_secret_access_key: SecretStr | None = Field(
        default=None, description="Required with `s3://`"
    )
    local_copy_bytes: PositiveInt = Field(
        default=20 * GIB, description="Disk for copies of datasets and models that live in S3"
    )

    max_upload_bytes: PositiveInt = Field(default=10 * GIB, description="Body of one upload")
    max_json_bytes: PositiveInt = Field(default=32 * MIB, description="Body of a JSON request")
    max_predict_bytes: PositiveInt = Field(
        default=256 * MIB, description="Images in one `/predict` request"
    )
    max_predict_items: PositiveInt = Field(
        default=1024, description="Texts or images in one `/predict` request"
    )
    predict_queue_bytes: PositiveInt = Field(
        default=512 * MIB, description="Bodies that may wait for `/predict` before it answers 503"
    )
    max_queued_jobs: PositiveInt = Field(default=10_000, description="Jobs waiting for a worker")
    max_job_seconds: PositiveFloat = Field(
        default=48 * 3600, description="Run time of one attempt at a job"
    )
    long_job_seconds: PositiveFloat = Field(
        default=2, description="Run time after which small jobs and refinements start beside a job"
    )
    small_job_items: NonNegativeInt = Field(
        default=5_000, description="Items in a small job; with 0 a worker runs one job at a time"
    )

    monitor_traffic: bool = Field(default=True, description="Count what `/predict` answers")
    traffic_days: PositiveInt = Field(default=90, description="How long those counts are kept")
    webhook_url: SecretStr | None = Field(
        default=None, description="Gets a call when a job ends or drift turns moderate"
    )
    webhook_secret: SecretStr | None = Field(
        default=None, validate_default=True, description="`whsec_` and base64; signs those calls"
    )
    webhook_retry_seconds: PositiveFloat = Field(
        default=5, description="The wait after a first failed call; each next is four times as long"
    )

    lease_seconds: PositiveFloat = Field(
        default=30, description="Silence after which a worker's job goes to another"
    )
    storage_outage_seconds: PositiveFloat = Field(
        default=900, description="How long a worker waits for storage or the hub to answer"
    )
    sweep_seconds: PositiveFloat = Field(
        default=2, description="How often each API looks for lost jobs and files to remove"
    )
    abandoned_seconds: PositiveFloat = Field(
        default=6 * 3600, description="Age at which the files of an unfinished write are removed"
    )
    visibility_seconds: PositiveInt = Field(
        default=3600, description="When Redis hands out a message again; harmless to a running job"
    )
    heartbeat_file: Path | None = Field(default=None, description="Touched by a live worker")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="Logs are JSON lines, or plain on a terminal"
    )

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().resolve()

    @field_validator("webhook_url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        try:
            return url and SecretStr(str(HttpUrl(url.get_secret_value())))
        except ValidationError:
            raise ValueError("it must be an http:// or https:// URL") from None

    @field_validator("webhook_secret")
    @classmethod
    def _can_sign(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if (secret or info.data.get("webhook_url")) and _key_bytes(secret) < _MIN_SECRET_BYTES:
            raise ValueError(
                f"a webhook needs a secret of at least {_MIN_SECRET_BYTES} bytes in base64. Make "
                "one with: echo whsec_$(openssl rand -base64 32)"
            )
        return secret

    @property
    def cache(self) -> Path:
        return self.cache_dir or self.data_dir / "cache"

    @property
    def runtime(self) -> RuntimeSettings:
        """The part that model code may see, which holds no secret."""
        return RuntimeSettings(**self.model_dump(include=set(RuntimeSettings.model_fields)))

    def as_environment(self) -> dict[str, str]:
        """The variables that give another process these same settings."""
        return {
            f"{PREFIX}{name.upper()}": _as_variable(value)
            for name in self.model_fields_set
            if (value := getattr(self, name)) is not None
        }


def http_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _key_bytes(secret: SecretStr | None) -> int:
    encoded = secret.get_secret_value().removeprefix("whsec_") if secret else ""
    try:
        return len(base64.b64decode(encoded, validate=True))
    except ValueError:
        return 0


def _as_variable(value: object) -> str:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return json.dumps(value) if isinstance(value, list) else str(value)
