from collections.abc import Iterator

import pandas as pd

from ....study.design.schema import Design
from ....study.errors import counted
from ...reporting.document import ReportTable, Section
from ...reporting.formats import number
from ...reporting.sentences import Row


def describe(answers: pd.DataFrame, design: Design) -> Iterator[Section]:
    shown = answers[["question", *(["group"] if design.given else []), "answered"]]
    shown = shown.assign(answers=[_summary(row) for row in answers.to_dict("records")])
    table = ReportTable("questionnaire", "The answers of those who are analysed.", shown)
    yield Section("Questionnaire", [table])


def _summary(row: Row) -> str:
    if pd.notna(row.get("mean")):
        spread = f", SD = {number(row['sd'])}" if row["answered"] > 1 else ""
        return f"M = {number(row['mean'])}{spread}, from {row['min']:g} to {row['max']:g}"
    if row["counts"] or not row["answered"]:
        return "; ".join(f"{answer}: {count}" for answer, count in row["counts"].items())
    return f"{counted(row['answered'], 'text')}, in participants.csv"
