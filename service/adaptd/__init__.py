"""Unsupervised domain adaptation for images and text, as an HTTP service."""
