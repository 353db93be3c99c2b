"""The files that a command line names: wildcards, folders, and folders of folders."""

import glob
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import SortalError, counted, listed
from ..storage.folder import Folder
from ..tables.table import natural_order

_TABLES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".json")
# Programs often save these beside a text copy of the same trials.
_OTHER_TABLES = (".mat", ".rds", ".rda", ".rdata", ".sav", ".zsav", ".jsonl", ".ndjson")


@dataclass
class Sources:
    given: list[Path]
    paths: list[Path] = field(default_factory=list)
    passed_over: dict[str, list[Path]] = field(default_factory=dict)  # by why

    def pass_over(self, path: Path, why: str) -> None:
        self.passed_over.setdefault(why, []).append(path)

    @property
    def notices(self) -> list[str]:
        return [
            f"Skipped {counted(len(paths), 'file')} ({why}): {listed(paths, 3)}."
            for why, paths in self.passed_over.items()
        ]


def find_sources(files: Iterable[Folder], study: Path) -> Sources:
    sources = Sources(list(map(Path, files)))
    for given in sources.given:
        for path in matches_of(given) or [given]:
            for file in _tables_in(path, study, sources) if path.is_dir() else [path]:
                if file.name.startswith("~$"):
                    sources.pass_over(file, "Excel's mark of an open workbook")
                elif file == given or not file.name.startswith("."):
                    sources.paths.append(file)
    sources.paths = list(dict.fromkeys(sources.paths))
    if not sources.paths:
        where = f" in {listed(sources.given, 3)}" if sources.given else ""
        raise SortalError(
            f"There is nothing to import{where}. Name a file, or a folder with files that end in "
            f"{listed([*_TABLES, *_OTHER_TABLES])}."
        )
    return sources


def matches_of(pattern: Path) -> list[Path]:
    """The paths that a wildcard finds, since Windows' shells pass one on as it is."""
    found = [] if pattern.exists() else glob.glob(str(pattern), recursive=True)  # noqa: PTH207
    return _in_order(map(Path, found))


def _in_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: natural_order(str(path)))


def _tables_in(folder: Path, study: Path, sources: Sources) -> list[Path]:
    """A folder's own tables or, if it has none, those in all its subfolders."""
    study_path = study.resolve()
    is_the_study = folder.resolve().is_relative_to(study_path)
    found = [
        path
        for path in _in_order(folder.rglob("*"))
        if path.suffix.lower() in (*_TABLES, *_OTHER_TABLES)
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and (is_the_study or not path.resolve().is_relative_to(study_path))
        and path.is_file()
    ]
    preferences: dict[str, Callable[[Path], bool]] = {
        "in a subfolder, which is read only if it is named": lambda path: path.parent == folder,
        "beside text files, and so read only if named": lambda path: path.suffix.lower() in _TABLES,
    }
    for why, is_preferred in preferences.items():
        if any(is_preferred(path) for path in found if not path.name.startswith("~$")):
            for path in (path for path in found if not is_preferred(path)):
                sources.pass_over(path, why)
            found = list(filter(is_preferred, found))
    return found
