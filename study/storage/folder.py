"""A study folder on disk."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ..design.changes import incompatibility
from ..design.reading import load_design
from ..errors import SortalError, choose_from, listed
from ..tables.table import natural_order
from .log import read_log, split_torn_row
from .naming import exclusion_path, file_stems
from .ownership import contents_of
from .record import SessionRecord, Source, read_stored
from .session import Session
from .transaction import Transaction, changing, reading

logger = logging.getLogger("sortal")

Folder = str | PathLike[str]


class Study:
    """A folder with a `study.toml`. With `pilot`, its pilot sessions stand in for its data."""

    def __init__(self, folder: Folder, *, pilot: bool = False) -> None:
        self.folder = Path(folder)
        self.design_path = self.folder / "study.toml"
        self.pilot = pilot
        self.root = self.folder / "pilot" if pilot else self.folder
        self.data_folder = self.root / "data"
        self.results_folder = self.root / "results"
        if self.folder.is_file():
            raise SortalError(
                f"{self.folder} is a file. Name the study's folder, {self.folder.parent}."
            )
        with reading(self.folder):
            if not self.design_path.is_file():
                raise SortalError(
                    f"{self.folder} is not a study: it has no study.toml. Check the folder's name, "
                    "or start a study with `sortal new` or `sortal import`."
                )
            self.design = load_design(self.design_path)
            self._withdrawals_at_first = self._withdrawals()

    def _withdrawals(self) -> set[Path]:
        return set((self.root / "exclusions").glob("*-withdrawn.json"))

    @contextmanager
    def unless_someone_withdrew(self) -> Iterator[None]:
        """Lock the study, and raise if someone has withdrawn since it was opened.

        Use it to write anything made from the data, since no copy may outlive a withdrawal.
        """
        with reading(self.folder):
            if self._withdrawals() - self._withdrawals_at_first:
                raise SortalError(
                    f"Someone withdrew from {self.root} while this was running, so its results are "
                    "not kept. Run it again."
                )
            yield

    @contextmanager
    def changing_results(self) -> Iterator[Transaction]:
        with changing(self.folder) as transaction, self.unless_someone_withdrew():
            yield transaction

    def has_withdrawn(self, participant: str) -> bool:
        return exclusion_path(self.root, participant, withdrawn=True).exists()

    def records(self) -> dict[Path, SessionRecord]:
        """Every session's record, keyed by the path of its log, in the order of the IDs.

        If a record has copies, the one with the session's proper file name is used.
        """
        found: dict[str, tuple[Path, SessionRecord]] = {}
        with reading(self.folder):
            for path in sorted(self.data_folder.glob("subject-*.json")):
                record = read_stored(path, SessionRecord)
                if record.participant not in found or path.stem in file_stems(record.participant):
                    found[record.participant] = path.with_suffix(".csv"), record
            for log in self.data_folder.glob("subject-*.csv"):
                if log.with_suffix(".json").exists():
                    continue
                owner = contents_of(log).owner
                if owner is None or not (owner in found or self.has_withdrawn(owner)):
                    raise SortalError(
                        f"{log} has no {log.stem}.json beside it. Copy the two files together, or "
                        "move this one out of the folder."
                    )
        return dict(found[participant] for participant in sorted(found, key=natural_order))

    def find(self, participant: str) -> tuple[Path, SessionRecord] | None:
        for stem in file_stems(participant):
            path = self.data_folder / f"{stem}.json"
            if path.exists():
                record = read_stored(path, SessionRecord)
                if record.participant == participant:
                    return path.with_suffix(".csv"), record
        return None

    def require(self, participant: str) -> tuple[Path, SessionRecord]:
        found = self.find(participant)
        if found is None:
            known = [record.participant for record in self.records().values()]
            raise SortalError(
                f"{self.root} has no participant '{participant}'. {choose_from(participant, known)}"
            )
        return found

    def read_session(self, path: Path, record: SessionRecord) -> Session:
        design = record.design if record.design.runnable else self.design
        trials, responses = read_log(path, record, design)
        if record.n_trials is not None and len(trials) < record.n_trials:
            logger.warning(
                f"{path} has {len(trials)} trials, but {record.n_trials} were recorded. "
                "Look for a fuller copy of the file."
            )
        elif split_torn_row(path, record)[1]:
            logger.warning(f"{path} ends in an unfinished row, which is not counted.")
        return Session(
            path, record.model_copy(update={"design": design}), design, trials, responses
        )

    def check_can_hold(
        self, records: Sequence[SessionRecord], adding: Source | None = None
    ) -> None:
        """Refuse sessions that cannot be analysed together under the current design."""
        simulated = [record.participant for record in records if record.source == "simulated"]
        real = [record.participant for record in records if record.source != "simulated"]
        if simulated and real:
            raise SortalError(
                f"{self.data_folder} mixes simulated participants ({listed(simulated, 5)}) with "
                f"real ones ({listed(real, 5)}). Move the simulated files out of the folder."
            )
        if adding and records and (adding == "simulated") != bool(simulated):
            held, added = ("simulated", "real") if simulated else ("real", "simulated")
            raise SortalError(
                f"{self.folder} holds {held} participants, so {added} ones cannot be added. Copy "
                "the design (all but data, results and exclusions) to a new folder and use that."
            )
        for record in records:
            if reason := self._incompatibility(record):
                raise SortalError(
                    f"{self.design_path} no longer fits the trials of participant "
                    f"'{record.participant}': {reason}. Undo that edit, or use a new folder."
                )

    def _incompatibility(self, record: SessionRecord) -> str | None:
        if record.design.runnable:
            return incompatibility(record.design, self.design)
        # Imported logs are read under today's design, and that checks all but the condition.
        condition, design = record.slot.condition, self.design
        if set(condition) != set(design.between) or any(
            level not in design.factors[factor] for factor, level in condition.items()
        ):
            return f"the factors do not include their condition, {condition}"
        return None


def has_study(folder: Path) -> bool:
    with reading(folder):
        return (folder / "study.toml").exists()
