"""What a topic is, and what it works from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import pandas as pd

from ...modeling.parallel.workers import Workers
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ..data.scores import plain_scores
from ..data.trials import TrialTable
from ..fitting.plan import FitPlan
from ..fitting.runs import Run
from ..reporting.document import Section, legible

T = TypeVar("T")

Columns = Iterable[tuple[pd.DataFrame, str]]
"""Tables for participants.csv, by run, each with a suffix for its columns' names."""


@dataclass(frozen=True)
class Analysis:
    """A dataset, the plan for fitting it, and what the topics have measured."""

    dataset: Dataset
    plan: FitPlan
    runs: list[Run]
    measures: dict[object, object] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)  # kept once they have been computed

    def measured(self, measure: Callable[["Analysis", Workers], T]) -> T:
        """What a topic's `measure` gave."""
        return cast(T, self.measures[measure])

    @cached_property
    def trials(self) -> TrialTable:
        return TrialTable(self.dataset)

    @cached_property
    def analysed(self) -> "pd.Index[int]":
        """The runs of the people who did any trial. The others are in no count but the flow's."""
        people = {session.participant for session in self.dataset.sessions if session.trials}
        return pd.Index(
            [number for number, run in enumerate(self.dataset.runs) if run.participant in people],
            dtype=int,
        )

    @cached_property
    def scores(self) -> pd.DataFrame:
        return plain_scores(self.dataset)


@dataclass(frozen=True)
class Topic(Generic[T]):
    """One question that is asked of every study.

    `compute` gives its tables, with a row for each test, or None if the study has no such data.
    `describe` turns them into sentences and figures. It is given no trials, so all that it shows
    comes from those tables.

    The rest are optional. `measure` is work that `sortal fit` does, and may use the workers.
    `columns` are added to participants.csv.
    """

    compute: Callable[[Analysis], T | None]
    describe: Callable[[T, Design], Iterable[Section]]
    measure: Callable[[Analysis, Workers], Any] | None = None
    columns: Callable[[Analysis], Columns] = lambda _: ()

    def sections(self, analysis: Analysis) -> list[Section]:
        tables = self.compute(analysis)
        sections = [] if tables is None else self.describe(tables, analysis.dataset.design)
        return [replace(section, blocks=list(map(legible, section.blocks))) for section in sections]
