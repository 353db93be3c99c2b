import itertools
from collections.abc import Iterator

import pandas as pd

from ....study.design.schema import Design
from ....study.errors import series
from ...figures.chart import Chart
from ...reporting.document import Finding, Folded, ReportTable, Section, Text, warning
from ...reporting.sentences import quoted
from ...reporting.tested import table_of_tests
from ..shared.map_figures import axis_labels
from .tables import StrategyTables

_TRUSTED = 0.8  # the share of simulated stretches whose strategy is found
_CLEAR_LEAD = 2  # in BIC
_PANELS = 20  # people in a figure


def describe(strategies: StrategyTables, design: Design) -> Iterator[Section]:
    section, doubt = Section("Strategies"), _doubt(strategies.recovery)
    section.blocks += [
        Text(_method(strategies)),
        *([warning(doubt)] if doubt else []),
        figure := _strategy_figure(strategies),
        counts := ReportTable("strategies", "People with each strategy.", strategies.counts),
    ]
    text = _method(
        strategies
    ) + " In simulation, the classes were often wrong on this design." * bool(doubt)
    section.findings.append(Finding(text, [figure, counts]))
    if len(strategies.tests):
        _add_tests(section, strategies, counts)
    caption = (
        "How often the classification is right on this design. Responses were simulated from each "
        "bound, as fitted to the stretches that it suited best, on those stretches' own items. The "
        "last columns are the shares classed as each strategy. A person who uses none of these "
        "bounds is still given one."
    )
    section.blocks.append(
        ReportTable("strategy_recovery", caption, strategies.recovery, simulated=True)
    )
    figures = list(_bound_figures(strategies, design))
    section.blocks += figures[:1]
    section.blocks += [Folded("The other people's bounds", figures[1:])] if figures[1:] else []
    yield section


def _method(strategies: StrategyTables) -> str:
    models: dict[str | None, list[str]] = {}
    for model, kind in strategies.kinds.items():
        models.setdefault(kind, []).append(model)
    leads = pd.concat(rows["bic_lead"] for rows in strategies.classes.values())
    return (
        f"Each stretch of {strategies.length} trials was classed by the decision bound with the "
        "lowest BIC, as "
        + series((f"{kind} ({', '.join(names)})" for kind, names in models.items()), "or")
        + f". In {(leads < _CLEAR_LEAD).sum():,} of {len(leads):,} stretches, another strategy was "
        f"within {_CLEAR_LEAD} of it."
    )


def _doubt(recovery: pd.DataFrame) -> str:
    missed = [
        (row[row["true_strategy"]], row["true_model"], row["condition"])
        for row in recovery.to_dict("records")
        if row[row["true_strategy"]] < _TRUSTED
    ]
    if not missed:
        return ""
    share, model, condition = min(missed)
    return (
        f"In simulation, {len(missed)} of {len(recovery)} bounds and conditions were given their "
        f"true strategy under {_TRUSTED:.0%} of the time. The worst was {model} ({condition}), at "
        f"{share:.0%}. Where that differs by condition, so can the counts, with no real difference."
    )


def _add_tests(section: Section, strategies: StrategyTables, counts: ReportTable) -> None:
    tests = strategies.tests
    caption = (
        f"Do the counts differ between conditions? Each p is from {strategies.n_shuffles:,} "
        "shuffles, within the levels of any other factors, and Holm's correction is over the "
        "whole table."
    )
    table = table_of_tests(
        "strategy_tests", caption, tests, "strategy", "permutation χ²", "effect", "place"
    )
    section.blocks.append(table)
    for test, row in zip(table.tests, tests.to_dict("records"), strict=True):
        name = f"{row['effect']}, on strategies in {row['place']}"
        text = (
            f"In {row['place']}, how many people had each strategy depended on {row['effect']}, "
            f"{quoted(test)}."
        )
        section.findings.append(Finding(text, [counts, table], test, name=name, rank=3))


def _strategy_figure(strategies: StrategyTables) -> Chart:
    models, panels = list(strategies.kinds), []
    for condition, rows in strategies.classes.items():
        codes = rows.assign(code=rows["model"].map(models.index)).set_index(
            "participant", append=True
        )
        table = codes.pivot(columns="stretch", values="code")
        table = table.reindex(columns=range(1, rows["stretch"].max() + 1))
        table = table.sort_values(list(table.columns[::-1]))
        people = list(table.index.get_level_values("participant"))
        panels.append(
            {"title": condition, "rows": people, "codes": table.fillna(-1).to_numpy().tolist()}
        )
    data = {"panels": panels, "names": models, "x_label": f"Stretch of {strategies.length} trials"}
    caption = "The bound that fitted each stretch best by BIC. A row is a person."
    return Chart("strategies", caption, "tiles", data)


def _bound_figures(strategies: StrategyTables, design: Design) -> Iterator[Chart]:
    numbers = itertools.count(1)
    for condition, people in strategies.bounds.items():
        caption = (
            f"Bounds ({condition}): each person's responses in their last stretch, with its bound "
            "in black and those of earlier stretches in grey."
        )
        if len(people) < (n_people := strategies.classes[condition].index.nunique()):
            caption += f" These are the first {len(people)} of {n_people} people."
        panels = [
            {"title": f"{person.participant}\n{person.model}", **person._asdict()}
            for person in people
        ]
        for first in range(0, len(panels), _PANELS):
            data = {"panels": panels[first : first + _PANELS], "labels": design.labels}
            yield Chart(f"bounds_{next(numbers)}", caption, "bounds", data | axis_labels(design))
