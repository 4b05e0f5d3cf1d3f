"""One log format for our own lines and those of libraries, with secrets taken out."""

import logging
import re
import sys

import structlog
from structlog.typing import Processor

from adaptd.config.settings import Settings

_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)[^\s/]+@")


class _RedactingFormatter(structlog.stdlib.ProcessorFormatter):
    secrets: tuple[str, ...] = ()

    def format(self, record: logging.LogRecord) -> str:
        line = _URL_PASSWORD.sub(r"\1***@", super().format(record))
        for secret in self.secrets:
            line = line.replace(secret, "***")
        return line


def configure_logging(settings: Settings) -> None:
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*context, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(ensure_ascii=False)
    )
    formatter = _RedactingFormatter(processor=renderer, foreign_pre_chain=context)
    secrets = (
        settings.api_key,
        settings.s3_secret_access_key,
        settings.webhook_url,
        settings.webhook_secret,
    )
    formatter.secrets = tuple(secret.get_secret_value() for secret in secrets if secret)
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("adaptd", "adaptd_worker"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
