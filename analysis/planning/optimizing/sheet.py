"""The page that explains a search: its gain, how far that holds, and the items before and after."""

import operator
from collections.abc import Iterator, Sequence

import pandas as pd

from ....study.design.items import item_columns
from ....study.design.schema import VARIED, Design
from ....study.errors import series
from ....study.tables.table import free_name
from ...fitting.names import model_title
from ...reporting.document import Block, Finding, ReportTable, Section, Text, folded_if_long
from ...reporting.formats import number
from ...reporting.methods import aim_of_search
from ...reporting.sentences import Row
from ..disagreement_section import prediction_blocks
from ..model_power_sheet import typical_ranges
from .goal import EXTRA_LAPSE, PEOPLE, Goal
from .search import JUDGING_ORDERS, Judgement
from .variations import FILES, Labels, Order, Variation
from .writing import outdated_tests

_MOST_UNFOLDED = 40  # rows
_LARGE_FALL, _LEARNT = 0.1, 0.7  # of accuracy at the end of training


def conclusions(goal: Goal, judgement: Judgement) -> Iterator[str]:
    typical, *others = judgement.gains.to_dict("records")
    shown = number if goal.parameters else lambda share: f"{share:.1%}"
    size = number if goal.parameters else lambda share: number(100 * share)
    measure = (
        f"the correlation of true and estimated {series(goal.parameters)}"
        if goal.parameters
        else "the share of simulated people whose own model wins"
    )
    change = (
        f"{measure} went from {shown(typical['before'])} to {shown(typical['after'])}, a gain of "
        f"{size(typical['gain'])}{'' if goal.parameters else ' points'}, 95% CI "
        f"[{size(typical['low'])}, {size(typical['high'])}]."
    )
    if judgement.obstacle:
        yield f"The design is kept. The best that was tried is not taken, as {judgement.obstacle}."
        yield f"With it, {change}"
        if min(judgement.before["accuracy"]) < goal.min_accuracy:
            yield "The design that is kept does not meet --min-accuracy."
        return
    yield f"On draws that the search never saw, {change}"
    yield " ".join(f"With {row['people']}, the gain {_fate(row)}." for row in others)
    before, after = judgement.before["accuracy"], judgement.after["accuracy"]
    for setup, was, now in zip(goal.setups, before, after, strict=True):
        if now < min(was - _LARGE_FALL, _LEARNT) and not goal.min_accuracy:
            yield (
                f"The new task is much harder for {model_title(setup.name)}, and may be too hard "
                "for people. To rule that out, search again with --min-accuracy."
            )
    accuracies = zip(goal.setups, judgement.after["accuracy"], strict=True)
    if ends := [
        f"{model_title(s.name)} at {right:.0%}" for s, right in accuracies if not s.is_batch
    ]:
        yield (
            f"A session has {judgement.after['n_trials']:.0f} trials on average, against "
            f"{judgement.before['n_trials']:.0f} before. Training ends with {series(ends)} correct."
        )


def _fate(gain: Row) -> str:
    return "holds" if gain["low"] > 0 else "becomes a loss" if gain["high"] < 0 else "is in doubt"


def cautions(variation: Variation) -> Iterator[str]:
    """What the user must look at before running the new design."""
    design = variation.original
    for test in outdated_tests(variation):
        asked = (
            test.question or f"the test of {test.measure} by {series(test.compared or ['item'])}"
        )
        yield f"A declared test was about the old items, and is now a comment: {asked}"
    if isinstance(variation, Order):
        yield "Everyone in a condition now has the same order, so no effect of order averages out."
    elif isinstance(variation, Labels):
        factors = dict.fromkeys(name for row in design.item_rows for name in row.condition)
        if names := [*factors, *(tag for tag in design.tags if tag not in FILES)]:
            yield f"The names under {series(names)} describe the old structure. Check them."
        yield "People may find the new structure harder than the models do. Run a pilot."


def search_sections(
    variation: Variation,
    new: Design,
    goal: Goal,
    judgement: Judgement,
    predictions: Sequence[pd.DataFrame],
) -> list[Section]:
    """`predictions` are for the first design and, if it is taken, the new one."""
    old = variation.original
    aim = aim_of_search((setup.name for setup in goal.setups), goal.parameters)
    about = (
        f"The search varied {VARIED[variation.name]}, to {aim}. It scored the whole session, with "
        "any criterion, and allowed no design a longer one. The design that it found was then "
        f"compared with the first on new draws: {JUDGING_ORDERS[judgement.gains['people'][0]]} "
        f"orders of trials, each with {PEOPLE} simulated people from each model in each group."
    )
    caption = (
        "The score before and after, and the gain with its 95% interval. The search used typical "
        f"values. With more lapses, people guess on a further {EXTRA_LAPSE:.0%} of trials."
    )
    gain = Section("The gain", [Text(about), ReportTable("gain", caption, judgement.gains)])
    gain.findings += map(Finding, conclusions(goal, judgement))
    gain.blocks.append(typical_ranges(goal.setups))
    sections = [gain, Section("The first design", _items("old", old, predictions[0]))]
    if not judgement.obstacle:
        changed = list(map(operator.ne, new.item_rows, variation.start.item_rows))
        blocks = _items("new", new, predictions[1], [] if isinstance(variation, Order) else changed)
        sections.insert(1, Section("The new design", blocks))
        gain.findings += map(Finding, cautions(variation))
    return sections


def _items(
    name: str, design: Design, predictions: pd.DataFrame, changed: Sequence[bool] = ()
) -> list[Block]:
    table = pd.DataFrame(item_columns(design))
    table = table.loc[:, (table != "").any()]
    if changed:
        table[free_name("changed", table.columns)] = ["yes" * is_new for is_new in changed]
    items = ReportTable(f"{name}_items", f"The {name} item table.", table, is_verbatim=True)
    return [
        folded_if_long(items, f"The {name} items", _MOST_UNFOLDED),
        *prediction_blocks(f"{name}_predictions", predictions),
    ]
