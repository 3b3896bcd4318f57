"""Which code and models gave a result."""

from importlib.metadata import version
from pathlib import Path

from .manifest import SHIPPED, read_manifest


def code_version() -> str:
    return version("rulermark")


def release(models: Path | None) -> str:
    """The version and each model's hash, without loading the models."""
    entries = read_manifest(SHIPPED) | read_manifest(models or SHIPPED)
    return " ".join([code_version(), *sorted(entry.sha256 for entry in entries.values())])
