"""The place from which the analysis imports the check of fonts."""

from .checks import checked_font as checked_font
