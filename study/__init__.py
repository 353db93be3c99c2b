"""The design, the trial log and the study folder."""

from .creation import new_study
from .errors import SortalError

__all__ = ["SortalError", "new_study"]
