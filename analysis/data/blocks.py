"""Cutting a phase into bins of trials, for curves and for the ANOVA on blocks."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...study.dataset import Dataset
from ...study.design.analyses import BLOCK
from ...study.design.criterion import trials_to_criterion
from ...study.errors import counted
from .trials import Scores, TrialTable

_MOST_BINS, _FEWEST_TO_SPLIT = 16, 40  # by default; trials in a phase of one block


@dataclass(frozen=True)
class Bins:
    """`count` of them are covered by everyone who is tested. `after` are the runs that count as
    error-free once they have left."""

    phase: str
    size: int
    count: int
    after: list[int]
    longest: int  # trials
    why: str = ""

    @property
    def span(self) -> str:
        blocks = f"{counted(self.count, 'block')} of {counted(self.size, 'trial')}"
        return f"the first {blocks}" if self.longest // self.size > self.count else blocks

    @property
    def explanation(self) -> str:
        return f"It covers {self.span}, of up to {self.longest:,} trials in {self.phase}.{self.why}"

    def of(self, trials: TrialTable) -> "pd.Series[str]":
        names = [str(number) for number in range(1, self.count + 1)]
        numbers = (trials.frame["place"] // self.size).where(lambda each: each < self.count, -1)
        return pd.Series(pd.Categorical.from_codes(numbers, pd.Index(names)))

    def accuracy(
        self, trials: TrialTable, kept: "pd.Series[bool]", by: dict[str, "pd.Series[str]"]
    ) -> Scores:
        """The trials that a learner was spared count as right, where that was asked for."""
        by = {BLOCK: self.of(trials)} | by
        if not self.after or len(by) > 1:
            return trials.scores(trials.accuracy, kept, by)
        used = kept & trials.accuracy.notna() & by[BLOCK].notna()
        runs = trials.frame["run"]
        totals = (
            trials.accuracy[used]
            .groupby([runs[used], by[BLOCK][used]], observed=False)
            .agg(["sum", "count"])
        )
        run, block = (totals.index.get_level_values(level) for level in (0, 1))
        lengths = runs[trials.among([self.phase])].value_counts()
        spared = np.clip(
            (np.asarray(block, dtype=int)) * self.size - lengths[run].to_numpy(), 0, self.size
        )
        spared *= run.isin(self.after)
        values = (totals["sum"] + spared) / (totals["count"] + spared).replace(0, np.nan)
        index = pd.Index(run).rename(None)
        return Scores(
            pd.Series(values.to_numpy(), index, name="score"),
            pd.DataFrame({BLOCK: block.array}, index),
        )


def bin_size(trials: TrialTable, phase: str, length: int) -> int:
    """The user's; or else whole blocks, few enough to be read, and if possible with none over."""
    design = trials.dataset.design
    if design.analysis.bin:
        return design.analysis.bin
    block = design.phase(phase).block or 1
    if block >= length >= _FEWEST_TO_SPLIT and design.phase(phase).feedback:
        return math.ceil(length / 4)
    fewest = math.ceil(length / block / _MOST_BINS)
    even = (count for count in range(fewest, 2 * fewest) if length % (count * block) == 0)
    return block * next(even, fewest)


def bins_of(trials: TrialTable, phase: str, *, may_fill: bool) -> Bins:
    """`may_fill` says that the measure has a value for the trials that a learner was spared."""
    dataset = trials.dataset
    lengths = trials.frame["run"][trials.among([phase])].value_counts()
    sliding = dataset.design.analysis.ttc == "sliding"
    learners = [
        number
        for number in sorted(lengths.index)
        if trials_to_criterion(
            (run := dataset.runs[number]).scores(phase), run.phase(phase), sliding=sliding
        )
    ]
    longest, leavers = (
        int(lengths.max()),
        [each for each in learners if lengths[each] < lengths.max()],
    )
    length, after, why = _usual_length(dataset, lengths.drop(learners)) or longest, [], ""
    if length < longest:
        why = (
            " Logs end at different trials. If people stopped at a criterion, give it "
            "in study.toml."
        )
    if leavers and may_fill and dataset.design.analysis.after_criterion == "error-free":
        after = leavers
        why += " Those who reached the criterion count as error-free from then on."
    elif leavers and lengths[leavers].min() <= length:
        length = int(lengths[leavers].min())
        why = " That is until the first person reached the criterion and left"
        why += '; after_criterion = "error-free" covers the rest.' if may_fill else "."
    size = bin_size(trials, phase, length)
    return Bins(phase, size, length // size, after, longest, why)


def _usual_length(dataset: Dataset, lengths: "pd.Series[int]") -> int:
    """What four in five people of every group have, in each of their problems. The few who quit
    early are left out of a test, and do not cut it short."""
    shortest: dict[tuple[str, ...], dict[str, int]] = {}
    for number, length in zip(lengths.index, lengths, strict=True):
        run = dataset.runs[number]
        if run.design.runnable and not dataset.finished(run):
            continue
        own = shortest.setdefault(tuple(run.condition[name] for name in dataset.design.between), {})
        own[run.participant] = min(length, own.get(run.participant, length))
    return min(
        (int(np.quantile([*own.values()], 0.2, method="higher")) for own in shortest.values()),
        default=0,
    )
