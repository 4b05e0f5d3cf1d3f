"""The public name of the settings that `Classifier.load` takes."""

from adaptd.config.runtime import RuntimeSettings as ModelOptions

__all__ = ["ModelOptions"]
