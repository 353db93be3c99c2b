"""A trial-level mixed model as a report shows it."""

import pandas as pd

from ...study.design.values import condition_name
from ...study.errors import SortalError, counted
from ..data.blocks import bin_size
from ..data.cells import cells_of
from ..data.trials import TrialTable
from ..statistics.growth import Growth, fit_growth
from .document import Block, Folded, ReportTable, Section, Text, warning
from .formats import number
from .tested import tests_in

FEWEST_FOR_WALD = 20  # people in a cell
_FEWEST_BLOCKS = 3


def add_growth(
    section: Section,
    name: str,
    what: str,
    trials: TrialTable,
    phase: str,
    values: "pd.Series[float]",
    *,
    is_binary: bool,
) -> None:
    """One model for each problem, since a person's problems differ by more than it allows for."""
    dataset, kept = trials.dataset, trials.among([phase]) & values.notna()
    length = int(trials.frame["place"][kept].max()) + 1
    size = min(bin_size(trials, phase, length), dataset.design.phase(phase).block or length)
    kind = "Logistic" if is_binary else "Linear"
    for place, problem in enumerate(
        dataset.design.problems if length > (_FEWEST_BLOCKS - 1) * size else (), 1
    ):
        own = kept & trials.frame["run"].isin(
            [n for n, run in enumerate(dataset.runs) if run.problem == problem]
        )
        title = f"{kind} mixed model of {what}" + (
            f" ({condition_name(problem)})" if problem else ""
        )
        if not own.any():
            continue
        try:
            cells = cells_of(dataset, means := trials.scores(values, own))
            frame = trials.frame[own]
            rows = {
                "person": means.values.index.get_indexer(pd.Index(frame["run"])),
                "block": frame["place"] // size + 1,
                "value": values[own],
            }
            growth = fit_growth(cells, pd.DataFrame(rows), is_binary=is_binary)
        except SortalError as reason:
            section.blocks.append(Text(f"{title}: there is none. {reason}"))
            continue
        if growth.trouble:
            section.blocks.append(
                warning(f"{title}: it did not converge, and is not shown. {growth.trouble}")
            )
            continue
        blocks = _blocks(
            f"{name}_mixed" + (f"_{place}" if problem else ""), title, what, growth, size, is_binary
        )
        if cells.counts.min() < FEWEST_FOR_WALD:
            blocks.append(
                warning(
                    f"A cell has fewer than {FEWEST_FOR_WALD} people, so these tests may reject "
                    "a true null more or less than 5% of the time."
                )
            )
        if frame.groupby("run")["place"].max().floordiv(size).std() > 1:
            blocks.append(
                warning(
                    "People left this phase at different times. The model draws a straight "
                    "line through each one's own blocks, so unless the curve is straight, "
                    "groups that leave sooner get other slopes."
                )
            )
        section.blocks += [Folded(title, blocks)] if problem else blocks


def _blocks(
    name: str, title: str, what: str, growth: Growth, size: int, is_binary: bool
) -> list[Block]:
    unit = "log odds" if is_binary else "log seconds"
    caption = (
        f"{title}, on every trial: Wald tests. Each person has their own intercept (SD "
        f"{number(growth.spread[0])}) and slope (SD {number(growth.spread[1])}) over blocks of "
        f"{counted(size, 'trial')}. Groups are compared at block {growth.middle:.1f}."
    )
    tests = tests_in(
        growth.tests, what, title.partition(" of ")[0].lower() + title.partition(what)[2], "effect"
    )
    estimates = ReportTable(
        f"{name}_estimates", f"Each group's estimates, in {unit}.", growth.estimates
    )
    return [
        ReportTable(name, caption, growth.tests, tests=tests),
        Folded("Each group's level and slope", [estimates]),
    ]
