"""What an import did with every file, column and row."""

import re
from collections import Counter
from dataclasses import dataclass, field

from ..errors import counted
from ..trial import CATEGORY, RATING
from .conversion import Conversion
from .file_rows import columns_left_out
from .file_trials import FileTrials
from .mapping import name_in_design


@dataclass(frozen=True)
class Account:
    """What an import did.

    `files` has a line about each file, and `added` the new participants' IDs. The counts of trials
    and the accuracy are of those participants. `skipped` counts the other rows, by reason.
    """

    files: list[str]
    added: list[str]
    n_trials: int
    n_without_feedback: int
    accuracy: float | None
    skipped: dict[str, int]
    warnings: list[str]
    columns_left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what else came in


def account_of(
    files: list[FileTrials], converted: Conversion, new: list[str], earlier: Counter[str]
) -> Account:
    pool, mapping = converted.pool, converted.pool.mapping
    rows = [row for participant in new for row in pool.rows_of[participant]]
    scores = [
        pool.label[row] == pool.response[row]
        for row in rows
        if pool.label[row] and pool.asked[row] == CATEGORY and not pool.practice[row]
    ]
    changed = [name for name in pool.facts if name_in_design(name) != name != mapping.context]
    renamed = [f"'{name}' is called '{name_in_design(name)}' in the study." for name in changed]
    empty = [f"{file.table.path} gave no trials." for file in files if not len(file.table)]
    footers = [
        f"{file.table.path}: skipped a {why}."
        for file in files
        for why in file.skipped
        if "footer" in why
    ]
    left_out = (name for file in files for name in columns_left_out(file.table, mapping))
    return Account(
        files=list(map(_file_summary, files)),
        added=new,
        n_trials=len(rows),
        n_without_feedback=sum(not pool.feedback[row] for row in rows),
        accuracy=sum(scores) / len(scores) if scores else None,
        skipped=dict(sum((file.skipped for file in files), earlier)),
        warnings=[*_notices_of(files), *pool.warnings, *empty, *footers, *renamed],
        columns_left_out=list(dict.fromkeys(left_out)),
        notes=_notes(converted, rows),
    )


def _notices_of(files: list[FileTrials]) -> list[str]:
    """The files' notices. One that several share, as about their encoding, is given once."""
    alike: dict[str, list[str]] = {}
    for file in files:
        for notice in file.notices:
            rest = notice.removeprefix(str(file.table.path))
            general = re.sub(r"^, \w+ \d+|(participant|point in) '.*?'", "", rest)
            alike.setdefault(general, []).append(notice)
    return [
        notices[0]
        + (f" So too for {counted(len(notices) - 1, 'more file')}." if len(notices) > 1 else "")
        for notices in alike.values()
    ]


def _file_summary(file: FileTrials) -> str:
    n_duplicates = sum(n for why, n in file.skipped.items() if why.startswith("duplicate"))
    skipped = "".join(f", {count:,} skipped ({why})" for why, count in file.skipped.items())
    return f"{file.table.path}: {counted(len(file.table) - n_duplicates, 'row')} kept{skipped}"


def _notes(converted: Conversion, rows: list[int]) -> list[str]:
    pool, mapping, carried = converted.pool, converted.pool.mapping, converted.carried
    facts = {
        "Observed": mapping.observed and f"{sum(pool.observed[row] for row in rows):,}",
        "Practice": mapping.practice and f"{sum(pool.practice[row] for row in rows):,}",
        "Only rated": mapping.rating and f"{sum(pool.asked[row] == RATING for row in rows):,}",
        "Old or new": mapping.recognition and f"{sum(bool(pool.judgements[r]) for r in rows):,}",
        "Cues": ", ".join(pool.cues),
        "Carried as facts about people": ", ".join(question.name for question in carried.questions),
        "Carried as facts about items": ", ".join(carried.item_columns),
    }
    return [f"{what}: {fact}." for what, fact in facts.items() if fact]
