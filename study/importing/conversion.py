"""Other programs' trials as a design, and a record and a log for each person."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..design.logged import VISIT
from ..design.reading import parse_design
from ..design.schema import Design
from ..design.values import MOST_TRIALS
from ..errors import SortalError, listed
from ..files import read_text
from ..storage.columns import LogValues
from ..storage.folder import Study
from ..storage.record import SessionRecord, Slot, Source, software_versions
from ..storage.rows import log_cells
from ..trial import CATEGORY, PRACTICE, RATING, RECOGNITION
from .carried import Carried, carried_in
from .file_trials import FileTrials
from .inferred_design import (
    OBSERVATION,
    PRETEST,
    TRAINING,
    TRANSFER,
    Scoring,
    design_text,
    known_spellings,
    widening_notices,
)
from .mapping import ImportMapping, name_in_design
from .pool import Pool
from .warning_signs import warning_signs


@dataclass(frozen=True)
class Conversion:
    pool: Pool
    carried: Carried
    design_text: str
    design: Design

    @property
    def source(self) -> Source:
        return "simulated" if self.pool.simulated else "imported"

    def record_of(self, participant: str) -> SessionRecord:
        pool, rows = self.pool, self.pool.rows_of[participant]
        condition = {
            name_in_design(name): pool.facts[name][rows[0]] for name in pool.mapping.groups
        }
        files = dict.fromkeys(pool.file_of(row).table.path.name for row in (rows[0], rows[-1]))
        return SessionRecord(
            format=self.design.session_format,
            participant=participant,
            source=self.source,
            status="complete",
            n_trials=len(self._trial_rows(participant)),
            slot=Slot(condition={factor: condition[factor] for factor in self.design.between}),
            seed=0,
            versions=software_versions(),
            answers=self.carried.answers[participant],
            origin={"files": list(files)},
            design=self.design,
        )

    def _trial_rows(self, participant: str) -> list[int]:
        """A row that asked for the category, and then for old or new, is two trials."""
        rows, judgements = self.pool.rows_of[participant], self.pool.judgements
        twice = (row for row in rows if (judged := judgements[row]) and not judged.is_whole_trial)
        return list(Counter([*rows, *twice]).elements())

    def values_of(self, participant: str) -> LogValues:
        pool, design, rows = self.pool, self.design, self._trial_rows(participant)
        values: LogValues = {name: [""] * len(rows) for name in ("context", *design.tags)}
        for column, cells in pool.facts.items():
            name = "context" if column == pool.mapping.context else name_in_design(column)
            values[name] = [cells[row] for row in rows]
        if pool.mapping.visit:
            values[VISIT] = [str(pool.visit[row]) for row in rows]
        pretest = pool.pretest_rows(participant, certain=len(design.tests) > 1)
        phases = [PRETEST if row in pretest else self._phase_of(row) for row in rows]
        for row, place in {row: place for place, row in enumerate(rows)}.items():
            if pool.judgements[row] and not pool.practice[row]:
                phases[place] = RECOGNITION
        problems = values[design.problem] if design.problem else [""] * len(rows)
        values |= {
            "phase": phases,
            "block": _blocks(problems, phases, design.phase(TRAINING).block),
            "label": [pool.label[row] for row in rows],
            "feedback": [pool.feedback[row] for row in rows],
            "response": [pool.response[row] for row in rows],
            "rt": [None if math.isnan(pool.rt[row]) else pool.rt[row] for row in rows],
        }
        if design.session_format > 1:
            values |= self._procedure(rows)
            self._put_judgements(values, rows)
        return values

    def _put_judgements(self, values: LogValues, rows: list[int]) -> None:
        """Of two trials from one row, the first has its time and the second its rating."""
        for row, place in {row: place for place, row in enumerate(rows)}.items():
            if judged := self.pool.judgements[row]:
                cells: dict[str, object] = {"asked": RECOGNITION, "taught": "", "feedback": False}
                cells |= {"answer": judged.answer, "response": judged.response}
                if not judged.is_whole_trial:
                    cells["rt"] = None
                    if "rating" in values:
                        values["rating"][place - 1] = ""
                for name, cell in cells.items():
                    values[name][place] = cell

    def _phase_of(self, row: int) -> str:
        pool = self.pool
        if pool.practice[row]:
            return PRACTICE
        if pool.asked[row] != CATEGORY:
            return RATING if pool.asked[row] else OBSERVATION
        return TRAINING if pool.feedback[row] else TRANSFER

    def _procedure(self, rows: list[int]) -> LogValues:
        """The columns that say what each trial asked and taught, which storage format 2 adds."""
        pool, values = self.pool, defaultdict[str, list[Any]](list)
        for row in rows:
            rating = "" if math.isnan(pool.rating[row]) else f"{pool.rating[row]:.15g}"
            is_choice, is_rating = pool.asked[row] == CATEGORY, pool.asked[row] == RATING
            taught = pool.label[row] if pool.feedback[row] and not is_rating else ""
            cells = {
                "asked": pool.asked[row],
                "answer": pool.label[row] if is_choice else "",
                "taught": taught,
                "feedback": bool(taught),
                "response": rating if is_rating else pool.response[row],
            }
            if pool.mapping.practice:
                cells["role"] = PRACTICE if pool.practice[row] else ""
            if pool.mapping.rating:
                cells["rating"] = rating
            for name, cell in cells.items():
                values[name].append(cell)
        return values

    def require_phases_within_limit(self) -> None:
        for who in (who for who, rows in self.pool.rows_of.items() if len(rows) > MOST_TRIALS):
            values = self.values_of(who)
            counts = Counter(
                zip(values["phase"], values[self.design.problem or "phase"], strict=True)
            )
            (phase, _), count = counts.most_common()[0]
            if count > MOST_TRIALS:
                raise SortalError(
                    f"Participant '{who}' has {count:,} trials of {phase}, and a phase takes "
                    f"{MOST_TRIALS:,}. Check that --participant tells the people apart."
                )

    def cells_of(self, participant: str) -> dict[str, list[str]]:
        return log_cells(self.record_of(participant), self.values_of(participant))


def _blocks(problems: Sequence[str], phases: Sequence[str], size: int | None) -> list[int]:
    if size is None:
        return [1] * len(phases)
    seen, blocks = Counter[tuple[str, str]](), []
    for problem, phase in zip(problems, phases, strict=True):
        blocks.append(1 + (seen[problem, phase] // size if phase == TRAINING else 0))
        seen[problem, phase] += 1
    return blocks


def convert(
    files: list[FileTrials],
    mapping: ImportMapping,
    scoring: Scoring,
    folder: Path,
    study: Study | None,
) -> Conversion:
    """Convert the files' trials for `study` or, if that is None, for a new study in `folder`."""
    _refuse_if_empty(files)
    pool = Pool(files, mapping, known_spellings(study.design, mapping) if study else {})
    carried = carried_in(pool, study.design if study else None)
    old_text = read_text(study.design_path) if study else None
    text = design_text(old_text, folder.resolve().name.strip() or "Study", pool, carried, scoring)
    design = parse_design(text, folder / "study.toml")
    pool.warnings += [*warning_signs(pool, files), *carried.notices]
    pool.warnings += widening_notices(study.design, design) if study else []
    conversion = Conversion(pool, carried, text, design)
    conversion.require_phases_within_limit()
    return conversion


def _refuse_if_empty(files: list[FileTrials]) -> None:
    if not any(len(file.table) for file in files):
        paths = [file.table.path for file in files]
        why = listed(sum((file.skipped for file in files), Counter[str]()))
        raise SortalError(
            f"No row of {listed(paths, 3)} is a trial ({why or 'it has only a header'}). Check the "
            "files and --keep."
        )
