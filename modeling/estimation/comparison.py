"""See `group`."""

from .group import random_effects_selection

__all__ = ["random_effects_selection"]
