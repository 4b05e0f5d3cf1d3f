"""Errors that a user can act on. Each carries its stable code and its HTTP status."""


class AdaptdError(Exception):
    status = 500
    code = "internal_error"

    def __init__(self, detail: str, *, code: str | None = None, field: str | None = None) -> None:
        """`field` is the part of the request at fault, where `detail` does not name it."""
        super().__init__(detail)
        self.detail = detail
        self.field = field
        self.code = code or type(self).code


class InvalidInput(AdaptdError):
    status = 422
    code = "invalid_input"


class UnreadableItem(InvalidInput):
    """One item of a batch cannot be decoded. Only the caller knows its name."""

    code = "unreadable_item"

    def __init__(self, detail: str, *, position: int) -> None:
        super().__init__(detail)
        self.position = position


class UnsupportedFormat(InvalidInput):
    """Stored data was written by a newer adaptd."""

    code = "unsupported_format"

    @classmethod
    def check(cls, kind: str, version: int, newest: int) -> None:
        if version > newest:
            raise cls(
                f"This {kind} is stored in format {version}, and this adaptd reads up to format "
                f"{newest}. Upgrade adaptd."
            )


class LimitExceeded(AdaptdError):
    status = 413
    code = "limit_exceeded"


class NotFound(AdaptdError):
    status = 404
    code = "not_found"


class Conflict(AdaptdError):
    status = 409
    code = "conflict"


class Busy(AdaptdError):
    """Back-pressure: the same request will work later."""

    status = 503
    code = "busy"
    retry_after_seconds = 1


class TrainingFailed(AdaptdError):
    code = "training_failed"
