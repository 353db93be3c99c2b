"""What an import did with every row."""

from collections import Counter
from dataclasses import dataclass

from ..errors import counted
from .file_trials import Shaped
from .inferred_design import name_in_design
from .merged_trials import Pool


@dataclass(frozen=True)
class Account:
    """What became of every row. `skipped` counts rows by the reason."""

    files: list[str]
    added: list[str]
    n_trials: int
    n_without_feedback: int
    accuracy: float | None
    skipped: dict[str, int]
    warnings: list[str]


def account_of(
    shaped: list[Shaped], pool: Pool, new: list[str], earlier: Counter[str], context: str | None
) -> Account:
    lines = []
    for file in shaped:
        kept = len(file.table) - sum(
            n for why, n in file.skipped.items() if why.startswith("duplicate")
        )
        skipped = "".join(f", {count:,} skipped ({why})" for why, count in file.skipped.items())
        lines.append(f"{file.table.path}: {counted(kept, 'row')} kept{skipped}")
    rows = [row for participant in new for row in pool.rows_of[participant]]
    scores = [pool.label[row] == pool.response[row] for row in rows if pool.label[row]]
    changed = [name for name in pool.facts if name_in_design(name) != name != context]
    renamed = [f"'{name}' is called '{name_in_design(name)}' in the study." for name in changed]
    empty = [f"{file.table.path} gave no trials." for file in shaped if not len(file.table)]
    absent = [notice for file in shaped for notice in file.notices]
    notes = [
        f"{file.table.path}: skipped a {why}."
        for file in shaped
        for why in file.skipped
        if "footer" in why
    ]
    return Account(
        files=lines,
        added=new,
        n_trials=len(rows),
        n_without_feedback=sum(not pool.feedback[row] for row in rows),
        accuracy=sum(scores) / len(scores) if scores else None,
        skipped=dict(sum((file.skipped for file in shaped), earlier)),
        warnings=[*pool.warnings, *absent, *empty, *notes, *renamed],
    )
