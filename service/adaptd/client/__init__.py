"""The Python client."""

from adaptd.client.client import Client, JobFailed, ServiceError, Unreachable

__all__ = ["Client", "JobFailed", "ServiceError", "Unreachable"]
