"""Runs the jobs that the service accepts."""
