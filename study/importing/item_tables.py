"""`--items`: one table of items for everyone or, by a wildcard, one for each file of trials."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ..errors import SortalError, listed
from ..storage.folder import Folder
from ..tables.reader import Reading, read_table
from ..tables.table import Table
from .mapping import ITEMS_FILE, ImportMapping
from .sources import Sources, matches_of


class ItemTables:
    def __init__(self, folder: Path, given: Folder | None, mapping: ImportMapping) -> None:
        self._pattern, self._key = Path(given or folder / ITEMS_FILE), mapping.item or ""
        self._own = matches_of(self._pattern) if given else []
        if (given or self._key) and not (self._key and (self._own or self._pattern.exists())):
            raise SortalError(
                "--items needs a file that exists, or a wildcard that finds one for each file of "
                "trials, and --item the column that they share."
            )
        self.notices: list[str] = []
        self.shared = self._read(self._pattern) if self._key and not self._own else None

    def apart_from(self, sources: Sources) -> Sources:
        """The files of trials, without the tables of items that lie among them."""
        tables = {path.resolve() for path in (*self._own, self._pattern)}
        paths = [path for path in sources.paths if path.resolve() not in tables]
        return replace(sources, paths=paths or sources.paths)

    def of(self, trials: Path) -> Table | None:
        """A file's own table is the one whose wildcard found words that the file's path has too."""
        if not self._own:
            return self.shared
        fixed = Counter(_words(self._pattern))
        own = Counter(_words(trials)) - fixed

        def is_its(table: Path) -> bool:
            found = Counter(_words(table)) - fixed
            return bool(found) and found <= own

        if len(tables := list(filter(is_its, self._own))) != 1:
            raise SortalError(
                f"{trials} needs one table of items, and {self._pattern} has "
                f"{listed(tables, 3) or 'none'} for it. Give the two names the same ID, as in "
                "p1_trials.csv and p1_items.csv."
            )
        return self._read(tables[0])

    def _read(self, path: Path) -> Table:
        table = read_table(path, Reading([self._key], is_imported=True))
        if not len(table):
            raise SortalError(f"{path} lists no items. Give it a row for each.")
        self.notices += table.notices
        return table


def _words(path: Path) -> list[str]:
    return re.findall(r"[^\W_]+", path.absolute().as_posix().casefold())
