"""Accuracy against chance, by phase and condition."""

import numpy as np
import pandas as pd

from ...study.design.phases import Phase
from ...study.errors import series
from ..data.scores import rows_by_condition
from ..pipeline import Analysis
from ..statistics.cells import Cells
from ..statistics.contrasts import against, holm
from ..statistics.factorial import ALPHA
from .document import ReportTable, Section
from .formats import number, share
from .sentences import interval, t_test
from .tested import tests_in

_MOST_NAMED = 4


def add_chance(section: Section, analysis: Analysis, name: str, phases: list[Phase]) -> None:
    """The finding is about the last of the phases that have right answers."""
    trials, tables = analysis.trials, []
    for phase in phases:
        kept = trials.among([phase.name])
        scores = pd.DataFrame(
            {
                "accuracy": trials.scores(trials.accuracy, kept).values,
                "chance": trials.scores(trials.chance, kept).values,
            }
        ).dropna()
        rows = [
            {
                "phase": phase.name,
                "condition": condition,
                "n": len(own),
                "chance": own["chance"].mean(),
            }
            | against(
                Cells({}, {}, own[["accuracy"]].to_numpy(), np.zeros(len(own), dtype=np.int64)),
                own["chance"].mean(),
            )
            for condition, own in rows_by_condition(analysis.dataset, scores).items()
            if len(own) > 1
        ]
        if rows:
            tables.append(pd.DataFrame(rows).assign(p_holm=holm([row["p"] for row in rows])))
    if not tables:
        return
    table = (
        pd.concat(tables, ignore_index=True).drop(columns="se").rename(columns={"estimate": "mean"})
    )
    caption = (
        "Accuracy against guessing evenly among the labels in use, Holm-corrected over the "
        "conditions of a phase."
    )
    tests = tests_in(table, "accuracy", "one-sample t test against chance", "phase", "condition")
    section.blocks.append(ReportTable(name, caption, table, tests=tests))
    section.findings += filter(None, [_chance_finding(tables[-1].dropna(subset="p"))])


def _chance_finding(table: pd.DataFrame) -> str:
    if table.empty:
        return ""
    rows, subject = table.to_dict("records"), f"Accuracy in {table['phase'].iloc[0]} was"
    verdicts = [
        ("above" if row["estimate"] > row["chance"] else "below")
        if row["p_holm"] < ALPHA
        else "not reliably different from"
        for row in rows
    ]
    chance = f"chance ({series(dict.fromkeys(map(share, table['chance'])), 'or')})"
    if len(rows) == 1:
        whose = "" if rows[0]["condition"] == "everyone" else f" for {rows[0]['condition']}"
        return (
            f"{subject} {number(rows[0]['estimate'])}{whose}, {interval(rows[0])}, which is "
            f"{verdicts[0]} {chance}; {t_test(rows[0])}."
        )
    span = f"{subject} {number(table['estimate'].min())} to {number(table['estimate'].max())}"
    others = [row["condition"] for row, each in zip(rows, verdicts, strict=True) if each != "above"]
    if not others:  # as everyone expects
        return ""
    whose = "; ".join(others) if len(others) <= _MOST_NAMED else f"{len(others)} conditions"
    return (
        f"{span}, and not reliably above {chance} for "
        f"{'any condition' if len(others) == len(rows) else whose}."
    )
