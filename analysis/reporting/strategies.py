"""The report's section on strategies: who used which bound, and how far that can be trusted."""

import pandas as pd

from ...study.dataset import Dataset
from ...study.design.values import condition_name, matches
from ...study.errors import series
from ..data.scores import conditions_of, rows_by_condition
from ..figures.bounds import bound_figures, strategy_figure
from ..pipeline import Analysis
from ..statistics.contrasts import holm
from ..statistics.counts import N_SHUFFLES, compare_counts
from ..statistics.factorial import ALPHA
from ..topics.strategies.classification import Strategies, recovery_table, strategy_of
from .document import Folded, ReportTable, Section, Text, warning
from .formats import number, p_statement
from .tested import tests_in

_TRUSTED = 0.8  # the share of simulated stretches whose strategy is found
_CLEAR_LEAD = 2  # in BIC


def strategy_section(analysis: Analysis) -> Section:
    section, dataset, strategies = Section("Strategies"), analysis.dataset, analysis.strategies
    if strategies.classes.empty:
        return section
    length = analysis.plan.options.every or 0
    recovery = recovery_table(dataset, strategies)
    doubt = _doubt(recovery)
    section.blocks += [
        Text(_method(strategies, length)),
        *([warning(doubt)] if doubt else []),
        strategy_figure(dataset, strategies, f"Stretch of {length} trials"),
        ReportTable("strategies", "People with each strategy.", _counts(dataset, strategies)),
    ]
    _add_tests(section, dataset, strategies, is_doubted=bool(doubt))
    caption = (
        "How often the classification is right on this design. Responses were simulated from each "
        "bound, as fitted to the stretches that it suited best, on those stretches' own items. The "
        "last columns are the shares classed as each strategy. A person who uses none of these "
        "bounds is still given one."
    )
    section.blocks.append(ReportTable("strategy_recovery", caption, recovery, simulated=True))
    figures = list(bound_figures(dataset, strategies, (analysis.plan.scored, length)))
    section.blocks += figures[:1]
    section.blocks += [Folded("The other people's bounds", figures[1:])] if figures[1:] else []
    return section


def _method(strategies: Strategies, length: int) -> str:
    kinds: dict[str | None, list[str]] = {}
    for setup in strategies.setups:
        kinds.setdefault(strategy_of(setup), []).append(setup.name)
    n_close = (strategies.classes["bic_lead"] < _CLEAR_LEAD).sum()
    return (
        f"Each stretch of {length} trials was classed by the bound with the lowest BIC, as "
        + series((f"{kind} ({', '.join(names)})" for kind, names in kinds.items()), "or")
        + f". In {n_close:,} of {len(strategies.classes):,} stretches, another strategy was within "
        f"{_CLEAR_LEAD} of it. strategies.csv has each."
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


def _counts(dataset: Dataset, strategies: Strategies) -> pd.DataFrame:
    kinds = list(dict.fromkeys(map(strategy_of, strategies.setups)))
    return pd.DataFrame(
        {"condition": condition, "stretch": stretch}
        | {kind: int((own["strategy"] == kind).sum()) for kind in kinds}
        for condition, rows in rows_by_condition(dataset, strategies.classes).items()
        for stretch, own in rows.groupby("stretch")
    )


def count_tests(dataset: Dataset, classes: pd.DataFrame) -> pd.DataFrame:
    """For each between-subjects factor and stretch. A person's problems are tested apart."""
    design, conditions, rows = dataset.design, conditions_of(dataset), []
    for problem in design.problems:
        runs = [n for n, run in enumerate(dataset.runs) if matches(problem, run.condition)]
        for stretch, own in classes[classes.index.isin(runs)].groupby("stretch"):
            levels = conditions.loc[own.index, design.between]
            for factor in design.between:
                if levels[factor].nunique() > 1 and own["strategy"].nunique() > 1:
                    strata = ["\n".join(row) for row in levels.drop(columns=factor).to_numpy()]
                    test = compare_counts(list(own["strategy"]), list(levels[factor]), strata)
                    where = f"{condition_name(problem)}, " if problem else ""
                    about = {"effect": factor, "place": f"{where}stretch {stretch}", "n": len(own)}
                    rows.append(about | test._asdict())
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(list(table["p"]))) if rows else table


def _add_tests(
    section: Section, dataset: Dataset, strategies: Strategies, is_doubted: bool
) -> None:
    table = count_tests(dataset, strategies.classes)
    if table.empty:
        return
    caption = (
        f"Do the counts differ between conditions? Each p is from {N_SHUFFLES:,} shuffles, within "
        "the levels of any other factors, and Holm's correction is over the whole table."
    )
    tests = tests_in(table, "strategy", "permutation χ²", "effect", "place")
    section.blocks.append(ReportTable("strategy_tests", caption, table, tests=tests))
    reliable = table[table["p_holm"] < ALPHA]
    for factor, own in reliable.groupby("effect", sort=False):
        last = own.to_dict("records")[-1]
        section.findings.append(
            f"How people's strategies were classed differed with {factor} in {len(own)} of "
            f"{(table['effect'] == factor).sum()} stretches ({last['place']}: χ²({last['df']}) = "
            f"{number(last['chi2'])}, Holm's {p_statement(last['p_holm'])})"
            + (", though the classes are often wrong on this design." if is_doubted else ".")
        )
    section.nulls += [] if len(reliable) else ["strategies"]
