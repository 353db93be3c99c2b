"""Other programs' trials as a design, and a record and a log for each person."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..design.reading import parse_design
from ..design.schema import Design
from ..errors import SortalError, listed
from ..files import read_text
from ..storage.columns import LogValues
from ..storage.folder import Study
from ..storage.record import SessionRecord, Slot, Source
from ..storage.rows import log_cells
from ..versions import software_versions
from .file_trials import Shaped
from .inferred_design import Scoring, design_text, known_spellings, name_in_design
from .mapping import ImportMapping
from .merged_trials import Pool
from .warning_signs import suspicions


@dataclass(frozen=True)
class Conversion:
    mapping: ImportMapping
    pool: Pool
    design_text: str
    design: Design

    @property
    def source(self) -> Source:
        return "simulated" if self.pool.simulated else "imported"

    def record_of(self, participant: str) -> SessionRecord:
        pool, rows = self.pool, self.pool.rows_of[participant]
        condition = {
            name_in_design(name): pool.facts[name][rows[0]] for name in self.mapping.between
        }
        files = dict.fromkeys([pool.file_name(rows[0]), pool.file_name(rows[-1])])
        return SessionRecord(
            participant=participant,
            source=self.source,
            status="complete",
            n_trials=len(rows),
            slot=Slot(condition={factor: condition[factor] for factor in self.design.between}),
            seed=0,
            versions=software_versions(),
            origin={"files": list(files)},
            design=self.design,
        )

    def values_of(self, participant: str) -> LogValues:
        pool, design, rows = self.pool, self.design, self.pool.rows_of[participant]
        values: LogValues = {name: [""] * len(rows) for name in ("context", *design.tags)}
        for column, cells in pool.facts.items():
            name = "context" if column == self.mapping.context else name_in_design(column)
            values[name] = [cells[row] for row in rows]
        pretest = pool.pretest_rows(participant, certain=len(design.tests) > 1)
        phases = [
            "training" if pool.feedback[row] else "pretest" if row in pretest else "transfer"
            for row in rows
        ]
        problems = values[design.problem] if design.problem else [""] * len(rows)
        return values | {
            "phase": phases,
            "block": _blocks(problems, phases, design.phase("training").block),
            "label": [pool.label[row] for row in rows],
            "feedback": [pool.feedback[row] for row in rows],
            "response": [pool.response[row] for row in rows],
            "rt": [None if math.isnan(pool.rt[row]) else pool.rt[row] for row in rows],
        }

    def cells_of(self, participant: str) -> dict[str, list[str]]:
        return log_cells(self.record_of(participant), self.values_of(participant))


def _blocks(problems: Sequence[str], phases: Sequence[str], size: int | None) -> list[int]:
    seen, blocks = Counter[tuple[str, str]](), []
    for problem, phase in zip(problems, phases, strict=True):
        blocks.append(1 + (seen[problem, phase] // size if size and phase == "training" else 0))
        seen[problem, phase] += 1
    return blocks


def convert(
    shaped: list[Shaped],
    mapping: ImportMapping,
    scoring: Scoring,
    folder: Path,
    study: Study | None,
) -> Conversion:
    """Into a new study in `folder`, or into one that is there."""
    _refuse_if_empty(shaped)
    pool = Pool(shaped, mapping, known_spellings(study.design, mapping) if study else {})
    pool.warnings += suspicions(pool, shaped, mapping)
    old_text = read_text(study.design_path) if study else None
    text = design_text(old_text, folder.resolve().name.strip() or "Study", pool, mapping, scoring)
    return Conversion(mapping, pool, text, parse_design(text, folder / "study.toml"))


def _refuse_if_empty(shaped: list[Shaped]) -> None:
    if not any(len(file.table) for file in shaped):
        paths = [file.table.path for file in shaped]
        why = listed(sum((file.skipped for file in shaped), Counter[str]()))
        raise SortalError(
            f"No row of {listed(paths, 3)} is a trial ({why or 'it has only a header'}). Check the "
            "files and --keep."
        )
