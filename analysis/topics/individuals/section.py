from collections.abc import Iterator

import pandas as pd

from ....study.design.schema import Design
from ....study.errors import counted
from ...fitting.names import model_title
from ...reporting.document import Card, Cards, Folded, Section, Text
from ...reporting.formats import number
from ...reporting.sentences import Row
from .tables import Individuals

_MOST_UNFOLDED = 24


def describe(people: Individuals, _: Design) -> Iterator[Section]:
    section, cards = Section("Each person"), []
    width = max(1, people.blocks.count - 1) if people.blocks else 1
    for run, row in zip(people.scores.index, people.scores.to_dict("records"), strict=True):
        scores = {column: value for column, value in row.items() if pd.notna(value)}
        curve = people.curves.loc[run:run]
        points = list(zip((curve["block"] - 1) / width, curve["score"], strict=True))
        drawn = points * 2 if len(points) == 1 else points  # a line needs two ends
        cards.append(Card(scores["name"], list(filter(None, _lines(scores))), drawn))
    if blocks := people.blocks:
        text = (
            f"Each line is accuracy in {blocks.phase}, from 0 to 1, by blocks of {blocks.size} "
            "trials on a common axis."
        )
        section.blocks.append(Text(text))
    is_long = len(cards) > _MOST_UNFOLDED
    section.blocks.append(
        Folded(f"Show all {len(cards):,}", [Cards(cards)]) if is_long else Cards(cards)
    )
    if cards:
        yield section


def _lines(scores: Row) -> Iterator[str]:
    yield scores["condition"]
    yield f"{scores['status']}, {counted(scores['n_trials'], 'trial')}"
    if "ttc" in scores:
        yield f"trials to criterion {scores['ttc']}"
    for column in ("efficiency", "error_efficiency", "context_effect"):
        if column in scores:
            yield f"{column.replace('_', ' ')} {number(scores[column])}"
    if "person_gamma" in scores:
        is_determined = scores["person_gamma_determined"]
        yield f"γ {number(scores['person_gamma'])}" if is_determined else "γ not determined"
    yield scores.get("context_class", "")
    if "lowest_bic" in scores:
        yield f"lowest BIC: {model_title(scores['lowest_bic'])}"
