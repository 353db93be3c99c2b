"""ALCOVE: exemplars, with attention that is learnt from errors."""

from . import kernel as kernel
