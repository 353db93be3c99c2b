"""See `uncertainty`."""

from .uncertainty import even_units

__all__ = ["even_units"]
