import pandas as pd

from ....study.answers import answer_columns
from ..base import Analysis


def compute(analysis: Analysis) -> pd.DataFrame | None:
    """A row for each question and given group, with the `counts` of its answers, or their `mean`,
    `sd`, `min` and `max`. Free text has neither, since a report is passed around."""
    sessions = [session for session in analysis.dataset.sessions if session.trials]
    given, rows = analysis.dataset.design.given, []
    groups = pd.Series(
        [", ".join(session.condition[name] for name in given) for session in sessions]
    )
    for question in analysis.dataset.questions:
        column = pd.Series(answer_columns([question], sessions)[question.name])
        for group, cells in column.groupby(groups):
            answers = cells.dropna()
            row = {
                "question": question.name,
                "group": group,
                "answered": len(answers),
                "counts": {},
            }
            if question.kind != "text" and pd.api.types.is_numeric_dtype(answers):
                row |= {
                    "mean": answers.mean(),
                    "sd": answers.std(),
                    "min": answers.min(),
                    "max": answers.max(),
                }
            elif question.kind != "text":
                row["counts"] = (
                    answers.value_counts()
                    .sort_index()
                    .sort_values(ascending=False, kind="stable")
                    .to_dict()
                )
            rows.append(row)
    return pd.DataFrame(rows) if rows else None
