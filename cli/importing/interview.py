"""The answers that the user has given about their files, and the guess that follows from them."""

from pathlib import Path
from typing import Any

from ...study.errors import SortalError
from ...study.importing.command_line import printable
from ...study.importing.importer import mapping_flags
from ...study.importing.item_tables import ItemTables
from ...study.importing.mapping import FILE_NAME_COLUMN, FOLDER_COLUMN, mapping_from, settings_in
from ...study.importing.proposing.draft import Draft
from ...study.importing.proposing.proposal import examples, guess
from ...study.importing.proposing.sample import Sample, sample_of
from ...study.importing.sources import find_sources
from .prompts import NONE, ask, columns_in, say

_READING_FLAGS = {"columns", "sheet", "encoding", "name_pattern", "split", "items", "item"}


class Interview:
    """`settled` has the flags that the user has given. An empty value there means none."""

    def __init__(self, folder: Path, files: list[Path], settled: dict[str, Any]) -> None:
        self.folder, self.files, self.settled = folder, files, settled
        self.divisions: dict[str, tuple[list[str], str]] = {}  # each one's parts, and their meaning
        self._sample: Sample | None = None
        self._draft: Draft | None = None

    @property
    def sample(self) -> Sample:
        if self._sample is None:
            mapping = mapping_from(settings_in(mapping_flags(self.settled)))
            items = ItemTables(self.folder, self.settled.get("items"), mapping)
            sources = items.apart_from(find_sources(self.files, self.folder))
            self._sample = sample_of(sources.paths, mapping, items)
        return self._sample

    @property
    def draft(self) -> Draft:
        if self._draft is None:
            self._draft = guess(self.sample, mapping_flags(self.settled))
        return self._draft

    @property
    def flags(self) -> dict[str, Any]:
        return {name: value for name, value in (self.settled | self.draft.flags).items() if value}

    def settle(self, **flags: Any) -> None:
        """Take an answer, and guess the rest anew. One that cannot be used changes nothing."""
        if self._draft and {"split", "items"} & set(flags):  # which only a trial's row may fit
            flags = {"keep": self._draft.mapping.keep} | flags
        before = self.settled, self._sample, self._draft
        self.settled = self.settled | flags
        makes_columns = self.settled.get("split") or self.settled.get("items")
        if _READING_FLAGS & set(flags) or (makes_columns and "keep" in flags):
            self._sample = None
        self._draft = None
        try:
            _ = self.draft
        except SortalError:
            self.settled, self._sample, self._draft = before
            raise

    def show_columns(self) -> None:
        print()
        say(f"{self.sample.extent}, with these columns:")
        print()
        for number, line in enumerate(examples(self.sample.table), 1):
            print(printable(f"{number:>3}  {line}"))

    def columns_in(self, answer: str) -> list[str]:
        return columns_in(answer, self.sample.table.names, (FILE_NAME_COLUMN, FOLDER_COLUMN))

    def ask_for_columns(self, question: str, flag: str, *, may_be_none: bool = True) -> None:
        """Ask which columns a flag takes. The guess is the default."""
        guessed = self.draft.flags.get(flag) or ()
        default = guessed if isinstance(guessed, str) else ",".join(guessed)
        is_doubted = flag in self.draft.blanks
        if is_doubted and (default or self.draft.blanks[flag].startswith("it could be")):
            question += f" ({self.draft.blanks[flag].removesuffix('.')})"

        def understand(answer: str) -> None:
            if not (names := self.columns_in(answer)) and not may_be_none:
                raise SortalError("This one is needed. Give a column's name or number.")
            if names and answer == default and not is_doubted:
                self.settled |= {flag: answer}  # guessing anew would take time, and give the same
            else:
                self.settle(**{flag: ",".join(names)})

        ask(question, default or ("" if is_doubted or not may_be_none else NONE), understand)
