"""The public way for a program to start a service of its own."""

from adaptd.launch.embedded import embedded_service

__all__ = ["embedded_service"]
