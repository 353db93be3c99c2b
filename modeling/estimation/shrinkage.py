"""See `group`."""

from .group import shrink

__all__ = ["shrink"]
