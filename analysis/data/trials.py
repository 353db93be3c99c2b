"""Scores that are made from trials, such as accuracy and response time, by block or by item."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...experiment.trial_kinds.base import in_block, kinds_of
from ...study.dataset import Dataset
from ...study.design.analyses import CHANGES, CONTEXT_CHANGE
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.tables.table import natural_order
from ...study.trial import (
    CATEGORY,
    OLD,
    RATING,
    SIMILARITY,
    Trial,
    recognition_of,
)

_FEWEST_REPEATS = 12  # of the same error, which chance would give once in 4,096 times or less


class Scores(NamedTuple):
    """Scores, and a column `within` for each within-subject factor. Both are indexed by run."""

    values: "pd.Series[float]"
    within: pd.DataFrame | None = None

    def rows(self, **factors: str) -> pd.DataFrame:
        """A column `score`, and each of these within-subject factors under its keyword."""
        within = pd.DataFrame() if self.within is None else self.within
        levels = {column: within[factor].array for column, factor in factors.items()}
        return self.values.to_frame("score").assign(**levels)

    @property
    def factors(self) -> list[str]:
        return [] if self.within is None else list(self.within.columns)


@dataclass(frozen=True)
class TrialTable:
    """The analysed trials of every run, in order. A measure is NaN on a trial that lacks it."""

    dataset: Dataset

    @cached_property
    def _trials(self) -> list[Trial]:
        return [trial for run in self.dataset.runs for trial in run.trials]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """`place` counts from 0 within a run's phase."""
        runs = self.dataset.runs
        responses = [response for run in runs for response in run.responses]
        frame = pd.DataFrame(
            {
                "run": np.repeat(np.arange(len(runs)), [len(run.trials) for run in runs]),
                **{
                    name: [getattr(trial, name) for trial in self._trials]
                    for name in ("phase", "asked", "answer", "context")
                },
                "response": [response.value for response in responses],
                "rt": np.array([response.rt for response in responses], dtype=float),
                "rating": np.array(
                    [response.rating or None for response in responses], dtype=float
                ),
            }
        )
        return frame.assign(place=frame.groupby(["run", "phase"]).cumcount())

    @cached_property
    def _conditions(self) -> NDArray[np.intp]:
        """Each run's condition, as a number."""
        names = [str(sorted(run.condition.items())) for run in self.dataset.runs]
        return np.unique(names, return_inverse=True)[1]

    def column(self, name: str) -> "pd.Series[str]":
        """An item column or a nominal dimension, with its levels in the design's order. It is
        missing where it is empty."""
        design = self.dataset.design
        if name in ("phase", "context", "asked"):
            cells = self.frame[name].tolist()
        elif name == CONTEXT_CHANGE and name not in (*design.tags, *design.dimensions):
            cells = self._context_changes()
        else:
            cells = [trial.tags.get(name) or trial.features.get(name, "") for trial in self._trials]
        order = [*_listed_levels(design, name), *sorted(set(cells), key=natural_order)]
        return pd.Series(
            pd.Categorical([cell or None for cell in cells], [*dict.fromkeys(filter(None, order))])
        )

    def item_columns(self, phase: Phase) -> dict[str, "pd.Series[str]"]:
        """The columns of `transfer_by`, which divide only a phase without feedback."""
        names = () if phase.feedback else self.dataset.design.analysis.transfer_by
        return {name: self.column(name) for name in names}

    def _context_changes(self) -> list[str]:
        now = self.frame["context"]
        changes = (now != now.shift()).map(dict(zip((False, True), CHANGES, strict=True)))
        return changes.where(self.frame["place"] > 0, "").tolist()

    def is_between(self, dimension: str, low: float, high: float) -> "pd.Series[bool]":
        return pd.Series([float(trial.features[dimension]) for trial in self._trials]).between(
            low, high
        )

    @cached_property
    def accuracy(self) -> "pd.Series[float]":
        """A miss is wrong."""
        frame = self.frame
        return (frame["response"] == frame["answer"]).astype(float).where(frame["answer"] != "")

    @cached_property
    def chance(self) -> "pd.Series[float]":
        """The accuracy of someone who guesses evenly among the labels in use.

        A label is in use if it is ever right in that condition and context, and anyone ever gives
        it. Chance is unknown where trials seem to have offered only some of the labels.
        """
        design, frame = self.dataset.design, self.frame
        is_category = (frame["asked"] == CATEGORY) & (frame["answer"] != "")
        is_given = frame["answer"].isin(frame["response"][is_category])
        in_use = is_category & (is_given | (frame["answer"][is_category & is_given].nunique() < 2))
        keys = [self._conditions[frame["run"]], frame["context"].to_numpy()]
        n_labels = frame["answer"].where(in_use).groupby(keys).transform("nunique")
        of_category = in_use / n_labels.where(n_labels > 1, len(design.labels))
        if n_labels.max() > 2 and not design.runnable and self._offered_pairs(is_category):
            of_category *= np.nan
        return of_category.where(is_category, self._declared_chance()).where(self.accuracy.notna())

    def _declared_chance(self) -> "pd.Series[float]":
        """What each kind of trial gives, on the scored trials that ask for no category."""
        chances = []
        for run in self.dataset.runs:
            phase_of = cache(run.phase)
            kinds = cache(lambda name, phase_of=phase_of: kinds_of(phase_of(name)))
            chances += [
                in_block(kinds(trial.phase), trial.block).chance(
                    trial, run.design, phase_of(trial.phase)
                )
                if trial.answer and trial.asked != CATEGORY
                else np.nan
                for trial in run.trials
            ]
        return pd.Series(chances, dtype=float)

    @cached_property
    def rating(self) -> "pd.Series[float]":
        """On any scale, whether of one item or of a pair."""
        frame = self.frame
        is_of_a_pair = (frame["asked"] == SIMILARITY) & (frame["response"] != "")
        return frame["rating"].fillna(frame["response"][is_of_a_pair].astype(float))

    @cached_property
    def _recognition(self) -> pd.DataFrame:
        """Whether it was the trial's own question or its second task. 1 is old, and 0 new."""
        rows = [
            recognition_of(*pair) or ("", "")
            for run in self.dataset.runs
            for pair in zip(run.trials, run.responses, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["answer", "response"])
        return (table == OLD).astype(float).where(table != "")

    @property
    def was_studied(self) -> "pd.Series[float]":
        return self._recognition["answer"]

    @property
    def said_old(self) -> "pd.Series[float]":
        return self._recognition["response"]

    def _offered_pairs(self, is_category: "pd.Series[bool]") -> bool:
        """Whether every item's many errors all went to one other label, as when a trial offers the
        right answer and one foil."""
        errors = self.frame[is_category & (self.accuracy == 0) & (self.frame["response"] != "")]
        items = [str((self._trials[row].features, self._trials[row].tags)) for row in errors.index]
        foils = (
            errors["response"].groupby([np.array(items), errors["answer"]]).agg(["size", "nunique"])
        )
        return bool(foils["nunique"].max() == 1 and (foils["size"] - 1).sum() >= _FEWEST_REPEATS)

    @cached_property
    def untrimmed_rt(self) -> "pd.Series[float]":
        """The times of right answers, and of choices that have no right answer."""
        frame = self.frame
        is_choice = (frame["response"] != "") & ~frame["asked"].isin([RATING, SIMILARITY])
        return frame["rt"].where(is_choice & (self.accuracy != 0))

    @cached_property
    def rt(self) -> "pd.Series[float]":
        return self.untrimmed_rt.where(
            self.untrimmed_rt.between(*self.dataset.design.analysis.rt_limits)
        )

    def share_of(self, labels: Collection[str]) -> "pd.Series[float]":
        """Whether each choice of a category was one of these labels."""
        frame = self.frame
        is_choice = (frame["asked"] == CATEGORY) & (frame["response"] != "")
        return frame["response"].isin(list(labels)).astype(float).where(is_choice)

    def among(
        self, phases: Collection[str], where: Mapping[str, Sequence[str]] = {}
    ) -> "pd.Series[bool]":
        """Which trials are in these phases, or in any if none is named, and at these levels."""
        kept = self.frame["phase"].isin(list(phases)) | (not phases)
        for name, levels in where.items():
            if name in self.dataset.design.factors:
                fits = np.array([run.condition[name] in levels for run in self.dataset.runs])
                kept &= fits[self.frame["run"]]
            else:
                kept &= self.column(name).isin(levels)
        return kept

    def mixes_answers(self, kept: "pd.Series[bool]", by: Collection["pd.Series[str]"]) -> bool:
        """Whether a kind of item, such as "new", comes from several of one person's categories.
        If none does, a label's share of the responses says all that accuracy would."""
        scored = kept & self.accuracy.notna()
        keys = [self.frame["run"][scored], *(levels[scored] for levels in by)]
        n_answers = self.frame["answer"][scored].groupby(keys, observed=True).nunique()
        return bool(by and (n_answers > 1).any())

    def scores(
        self,
        values: "pd.Series[float]",
        kept: "pd.Series[bool]",
        by: Mapping[str, "pd.Series[str]"] = {},
        *,
        is_time: bool = False,
    ) -> Scores:
        """Each run's mean, or its median of times, in each cell of `by`. A cell or a condition
        in which nobody has the measure is absent, and a run that alone lacks it has NaN."""
        keys = [self.frame["run"][kept], *(levels[kept] for levels in by.values())]
        found = values[kept].groupby(keys, observed=True).agg("median" if is_time else "mean")
        conditions = self._conditions[found.index.get_level_values(0)]
        is_had = found.groupby(conditions).transform("count") > 0
        if by:
            cells = found.groupby(level=[*range(1, len(by) + 1)], observed=True)
            is_had &= cells.transform("count") > 0
        found = found[is_had]
        runs = found.index.get_level_values(0).rename(None)
        levels = {name: found.index.get_level_values(n).array for n, name in enumerate(by, 1)}
        within = pd.DataFrame(levels, index=runs)
        varying = within.loc[:, within.nunique() > 1]
        return Scores(pd.Series(found.to_numpy(), runs, dtype=float, name="score"), varying)


def _listed_levels(design: Design, name: str) -> Sequence[str]:
    if name in design.dimensions:
        return design.dimensions[name].values
    if name in ("phase", "context"):
        return design.contexts if name == "context" else [phase.name for phase in design.phases]
    return [item.tags.get(name, "") for item in design.items.rows] if design.items else ()
