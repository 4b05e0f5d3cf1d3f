"""The Python client."""

from adaptd.client.client import Client
from adaptd.client.errors import JobFailed, ServiceError, Unreachable

__all__ = ["Client", "JobFailed", "ServiceError", "Unreachable"]
