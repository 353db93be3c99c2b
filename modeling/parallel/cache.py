"""See `workers`."""

from .workers import Cache

__all__ = ["Cache"]
