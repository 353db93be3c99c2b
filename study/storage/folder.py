"""A study folder on disk."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from ..design.changes import incompatibility
from ..design.reading import load_design
from ..errors import SortalError, choose_from, listed
from ..tables.table import natural_order
from .log import read_log, split_torn_row
from .naming import file_stems, free_stem
from .record import SessionRecord, Source, read_stored
from .session import Session

logger = logging.getLogger("sortal")

Folder = str | PathLike[str]


class Study:
    """A folder with a `study.toml`. With `pilot`, its pilot sessions stand in for its data."""

    def __init__(self, folder: Folder, *, pilot: bool = False) -> None:
        self.folder = Path(folder)
        self.design_path = self.folder / "study.toml"
        if self.folder.is_file():
            raise SortalError(
                f"{self.folder} is a file. Name the study's folder, {self.folder.parent}."
            )
        if not self.design_path.is_file():
            raise SortalError(
                f"{self.folder} is not a study: it has no study.toml. Check the folder's name, or "
                "start a study with `sortal new` or `sortal import`."
            )
        self.design = load_design(self.design_path)
        self.pilot = pilot
        self.root = self.folder / "pilot" if pilot else self.folder
        self.data_folder = self.root / "data"
        self.results_folder = self.root / "results"

    def records(self) -> dict[Path, SessionRecord]:
        """Every session's record by the path of its log, in the order of the IDs."""
        stems = {path.with_suffix("") for path in self.data_folder.glob("subject-*.json")}
        for log in self.data_folder.glob("subject-*.csv"):
            if not log.with_suffix(".json").exists():
                raise SortalError(
                    f"{log} has no {log.stem}.json beside it. Copy the two files together, or "
                    "move this one out of the folder."
                )
        found: dict[str, tuple[Path, SessionRecord]] = {}
        for stem in sorted(stems):
            log = stem.with_name(f"{stem.name}.csv")
            record = read_stored(log.with_suffix(".json"), SessionRecord)
            if record.participant in found:
                raise SortalError(
                    f"{found[record.participant][0]} and {log} both belong to participant "
                    f"'{record.participant}'. Move one, with its .json, out of the folder."
                )
            found[record.participant] = log, record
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

    def new_log_path(self, participant: str) -> Path:
        taken = {path.stem.casefold() for path in self.data_folder.glob("subject-*")}
        return self.data_folder / f"{free_stem(participant, taken)}.csv"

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
        return Session(path, record, design, trials, responses)

    def check_can_hold(
        self, records: Sequence[SessionRecord], adding: Source | None = None
    ) -> None:
        """Refuse sessions that cannot be analysed together under today's design."""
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
