"""What an import did, or would do, in words."""

import sys

from ...study.errors import counted, listed
from ...study.importing.account import Account
from ...study.importing.command_line import printable
from ...study.importing.conversion import Conversion

_FIRST_TRIALS, _MOST_FEATURES = 6, 6


def print_warnings(account: Account) -> None:
    for warning in account.warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def trials_added(account: Account) -> str:
    scored = "" if account.accuracy is None else f" (accuracy {account.accuracy:.3f})"
    people = counted(len(account.added), "participant")
    return f"{counted(account.n_trials, 'trial')} of {people}{scored}"


def details(account: Account) -> list[str]:
    with_feedback = account.n_trials - account.n_without_feedback
    feedback = f"With feedback: {with_feedback:,}. Without: {account.n_without_feedback:,}."
    left_out = f"Columns left out: {listed(account.columns_left_out)}. --carry keeps one."
    return [
        *([feedback] if account.n_trials else []),
        *(f"Skipped {counted(count, 'row')}: {why}." for why, count in account.skipped.items()),
        *account.notes,
        *([left_out] if account.columns_left_out else []),
    ]


def first_trials(converted: Conversion) -> list[str]:
    """The design that was found, and a table of the first person's first trials."""
    design, rows_of = converted.design, converted.pool.rows_of
    who, lengths = next(iter(rows_of)), sorted(map(len, rows_of.values()))
    cells = converted.cells_of(who)
    features = [*["context"] * bool(design.contexts), *design.dimensions][:_MOST_FEATURES]
    names = ["trial", "phase", *design.repeated, *features, "label", "response", "correct"]
    titles = {name: name for name in names} | ({"rt": "rt (s)"} if any(cells["rt"]) else {})
    columns = [
        [title, *(c[:18] for c in cells[name][:_FIRST_TRIALS])] for name, title in titles.items()
    ]
    padded = ([cell.ljust(max(map(len, column))) for cell in column] for column in columns)
    spread = f"{lengths[0]:,}" + (f" to {lengths[-1]:,}" if lengths[-1] > lengths[0] else "")
    return [
        f"Trials for each person: {spread}. Categories: {listed(design.labels, 8)}.",
        *(f"Levels of {name}: {listed(levels, 8)}." for name, levels in design.factors.items()),
        f"\nThe first trials of participant {who}:",
        *(printable("  " + "  ".join(row)).rstrip() for row in zip(*padded, strict=True)),
    ]
