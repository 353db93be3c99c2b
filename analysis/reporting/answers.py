"""The report's sections on what people said besides their choices: ratings and questionnaires."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from ...study.answers import answer_columns
from ...study.dataset import Dataset
from ...study.design.pages import Question
from ...study.errors import counted
from ..measures.ratings import ratings_by_item
from ..pipeline import Analysis
from .document import Folded, ReportTable, Section
from .formats import number
from .inference import add_anova


def rating_section(analysis: Analysis) -> Section:
    section, dataset, trials = Section("Ratings"), analysis.dataset, analysis.trials
    for place, phase in enumerate(dataset.design.phases, 1):
        ratings, kept = trials.frame["rating"], trials.among([phase.name])
        if ratings[kept].isna().all():
            continue
        table = ReportTable(
            f"ratings_{place}",
            f"Ratings in {phase.name}: the mean and SD of people's own means for each item.",
            ratings_by_item(dataset, phase.name),
        )
        section.blocks.append(
            table
            if len(table.frame) <= 24
            else Folded(f"Ratings in {phase.name}, by item", [table])
        )
        by = {
            name: trials.fact(name)
            for name in dataset.design.analysis.transfer_by
            if not phase.feedback
        }
        scores = trials.scores(ratings, kept, by)
        add_anova(section, f"ratings_{place}", f"mean rating in {phase.name}", dataset, *scores)
    return section


def questionnaire_section(dataset: Dataset) -> Section:
    """Free text is only counted, since a report is passed around."""
    rows = list(_summaries(dataset))
    table = ReportTable(
        "questionnaire", "The answers of those who are analysed.", pd.DataFrame(rows)
    )
    return Section("Questionnaire", [table] if rows else [])


def _summaries(dataset: Dataset) -> Iterator[dict[str, object]]:
    given = dataset.design.given
    for question in dataset.questions:
        answers = pd.Series(answer_columns([question], dataset.sessions)[question.name])
        groups = [", ".join(each.condition[name] for name in given) for each in dataset.sessions]
        for group, own in answers.groupby(pd.Series(groups)):
            about = {"question": question.name, **({"group": group} if given else {})}
            yield about | {
                "answered": int(own.count()),
                "answers": _summary(question, own.dropna()),
            }


def _summary(question: Question, answers: "pd.Series[float]") -> str:
    if answers.empty:
        return ""
    if question.kind == "text":
        return f"{counted(len(answers), 'text')}, in participants.csv"
    if not pd.api.types.is_numeric_dtype(answers):
        return "; ".join(
            f"{answer}: {count}" for answer, count in Counter(sorted(answers)).most_common()
        )
    spread = f", SD = {number(answers.std())}" if len(answers) > 1 else ""
    return f"M = {number(answers.mean())}{spread}, from {answers.min():g} to {answers.max():g}"
