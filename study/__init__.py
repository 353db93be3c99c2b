"""The design, the trial log and the study folder."""

from .creation import new_study
from .errors import SortalError
from .exchange.importing import import_files

__all__ = ["SortalError", "import_files", "new_study"]
