"""The one way to cut a phase into blocks, and to treat the people who have finished it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...modeling.compiled import Floats
from ...study.dataset import Dataset
from ...study.design.analyses import BLOCK
from ...study.design.criterion import trials_to_criterion
from ...study.design.schema import Design
from ...study.errors import counted
from .trials import Scores, TrialTable

_MOST_BLOCKS = 16  # in an ANOVA, unless the user sets `bin`
_SHORTEST_MADE = 6  # trials in a block, where the design has none
_FEWEST_TO_SPLIT = 40  # trials in a phase of one block


@dataclass(frozen=True)
class Blocks:
    """The first `count` blocks of a phase. Every figure and ANOVA of a phase has the same
    `size`."""

    phase: str
    size: int
    count: int
    longest: int  # the most trials that anyone had
    error_free: dict[int, int]  # the runs that count as right after their last trial, by length
    why_no_more: str = ""

    @property
    def whole_phase(self) -> "Blocks":
        """To the end of the longest log, which an ANOVA may not reach."""
        return replace(self, count=max(1, round(self.longest / self.size)))

    @property
    def span(self) -> str:
        """Which trials are covered, such as "the first 2 of up to 25 blocks of 24 trials"."""
        most, size = self.longest // self.size, counted(self.size, "trial")
        count = f"the first {self.count} of up to {most}" if most > self.count else self.count
        return f"{count} block{'s' * (most != 1)} of {size}"

    @property
    def explanation(self) -> str:
        return f"It covers {self.span}.{self.why_no_more}"

    @property
    def axis_label(self) -> str:
        return f"Block of {counted(self.size, 'trial')}"

    def _levels(self, places: "pd.Series[int] | np.ndarray") -> "pd.Categorical[str]":
        names = pd.Index([str(number) for number in range(1, self.count + 1)])
        return pd.Categorical.from_codes(np.where(places < self.count, places, -1), names)

    def of(self, trials: TrialTable) -> "pd.Series[str]":
        """Each trial's block, which is missing beyond the last."""
        return pd.Series(self._levels(trials.frame["place"] // self.size))

    def accuracy(
        self, trials: TrialTable, kept: "pd.Series[bool]", by: Mapping[str, "pd.Series[str]"] = {}
    ) -> Scores:
        """Each run's accuracy in each block."""
        if by or not self.error_free:
            return trials.scores(trials.accuracy, kept, {BLOCK: self.of(trials), **by})
        scored = kept & trials.accuracy.notna() & self.of(trials).notna()
        runs, (means,) = self.means(trials, scored, np.array([trials.accuracy[scored]]))
        index, places = runs.repeat(self.count), np.tile(np.arange(self.count), len(runs))
        within = pd.DataFrame({BLOCK: self._levels(places)}, index)
        return Scores(pd.Series(means.ravel(), index, name="score"), within)

    def means(
        self, trials: TrialTable, scored: "pd.Series[bool]", correct: Floats
    ) -> tuple["pd.Index[int]", Floats]:
        """The runs, and their accuracy as (sets, runs, blocks), from `correct` as (sets, scored
        trials). A set is people's own responses, or one simulation of them."""
        person, runs = pd.factorize(trials.frame["run"][scored])
        cell = person * self.count + trials.frame["place"][scored].to_numpy() // self.size

        def totals(values: Floats | None) -> Floats:
            sums = np.bincount(cell, values, len(runs) * self.count)
            return sums.astype(float).reshape(-1, self.count)

        lengths = np.array([[self.error_free.get(run, math.inf)] for run in runs])
        spared = np.clip(self.size * np.arange(1, self.count + 1) - lengths, 0, self.size)
        n_trials = totals(None) + spared
        n_right = np.array([totals(values) for values in correct]) + spared
        return runs, n_right / np.where(n_trials, n_trials, np.nan)


def blocks_of(trials: TrialTable, phase: str, *, is_accuracy: bool) -> Blocks:
    """The blocks that nearly everyone has. Only accuracy can go on once a learner has left."""
    dataset, analysis = trials.dataset, trials.dataset.design.analysis
    lengths = trials.frame["run"][trials.among([phase])].value_counts()
    learners = [
        number
        for number in lengths.index
        if (rule := (run := dataset.runs[number]).phase(phase)).criterion
        and trials_to_criterion(run.scores(phase), rule, sliding=analysis.ttc == "sliding")
    ]
    longest = int(lengths.max())
    leavers = {number: int(lengths[number]) for number in learners if lengths[number] < longest}
    usual = _usual_length(dataset, lengths.drop(learners)) or longest
    shortest, why = min([usual, *leavers.values()]), ""
    are_filled = bool(leavers) and analysis.after_criterion == "error-free"
    size = _block_size(dataset.design, phase, usual if are_filled else shortest)
    if usual < longest:
        why = (
            " Logs end at different trials. If people stopped at a criterion, give it in "
            "study.toml."
        )
    if are_filled and is_accuracy:
        why += " Those who reached the criterion count as error-free from then on."
        return Blocks(phase, size, usual // size, longest, leavers, why)
    if shortest in leavers.values():
        why = " That is until the first person reached the criterion and left"
        why += '; after_criterion = "error-free" covers the rest.' if is_accuracy else "."
    return Blocks(phase, size, shortest // size, longest, {}, why)


def _block_size(design: Design, phase: str, length: int) -> int:
    """The user's `bin`. Otherwise the design's blocks are merged until they are few enough to
    read, and if possible so that no trials are left over."""
    if design.analysis.bin:
        return design.analysis.bin
    block = design.phase(phase).block or 1
    if block >= length >= _FEWEST_TO_SPLIT and design.phase(phase).feedback:
        return math.ceil(length / 4)
    fewest = math.ceil(length / block / _MOST_BLOCKS)
    if block == 1:
        fewest = max(fewest, min(_SHORTEST_MADE, length // 2))
    even = (count for count in range(fewest, 2 * fewest) if length % (count * block) == 0)
    return block * next(even, fewest)


def _usual_length(dataset: Dataset, lengths: "pd.Series[int]") -> int:
    """The trials that four in five people of every group have, in each of their problems. The few
    who quit early are left out of a test, and do not cut it short."""
    groups: dict[tuple[str, ...], dict[str, int]] = {}
    for number, length in zip(lengths.index, lengths, strict=True):
        run = dataset.runs[number]
        if run.design.runnable and not dataset.finished(run):
            continue
        people = groups.setdefault(
            tuple(run.condition[name] for name in dataset.design.between), {}
        )
        people[run.participant] = min(length, people.get(run.participant, length))
    fifths = (np.quantile([*people.values()], 0.2, method="higher") for people in groups.values())
    return int(min(fifths, default=0))
