"""The design, the trial log and the study folder."""

from .errors import SortalError
from .importing.importer import import_files
from .storage.creation import new_study

__all__ = ["SortalError", "import_files", "new_study"]
