"""The design, the trial log, the study folder, and a study in memory."""

from .combining import combine
from .dataset import Dataset
from .errors import SortalError
from .importing.importer import from_frame, import_files
from .storage.creation import new_study
from .storage.loading import load

__all__ = ["Dataset", "SortalError", "combine", "from_frame", "import_files", "load", "new_study"]
