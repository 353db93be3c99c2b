"""An ANOVA as a report shows it: the table, what goes beside it, and its effects in words."""

from collections.abc import Callable, Sequence

import pandas as pd

from ....study.design.analyses import BLOCK
from ....study.design.values import condition_name
from ....study.errors import counted, series
from ...figures.chart import Chart, line
from ...reporting.document import Block, Folded, Lines, ReportTable, Section, Text, warning
from ...reporting.formats import effect_name, number, share
from ...reporting.sentences import Row, capital, evidence, f_test, interval, subject, t_test
from ...reporting.summary import table_of_tests
from ...statistics import ALPHA
from .anova import Anova, NoTest

_MOST_LINES, _MOST_IN_A_FINDING = 15, 2  # effects
_MOST_NAMED, _MOST_PLOTTED = 6, 7  # levels


def add_anova(
    section: Section,
    name: str,
    measure: str,
    anova: Anova | NoTest,
    *,
    is_finding: bool = True,
    is_folded: bool = False,
    about: Callable[[tuple[str, ...]], bool] = bool,
) -> None:
    """Add the ANOVA, or say why there is none. Its finding covers the terms that it is `about`."""
    if isinstance(anova, NoTest):
        if not is_folded:
            section.blocks.append(Text(f"There is no ANOVA of {measure}. {anova.reason}"))
        return
    blocks = _anova_blocks(name, measure, anova)
    section.blocks += [Folded(f"ANOVA of {measure}", blocks)] if is_folded else blocks
    if is_finding and not is_folded:
        if lacking := anova.levels_without_scores:
            measure += f" (which {series(lacking)} did not have)"
        effects = [
            row for row in anova.effects.to_dict("records") if about(anova.terms[row["effect"]])
        ]
        _add_finding(section, measure, anova, effects)


def kind_of(anova: Anova) -> str:
    return "ANCOVA" if anova.slopes else "ANOVA"


def shown_effects(anova: Anova) -> pd.DataFrame:
    """Without a within-subject factor, there is no sphericity to correct for."""
    return anova.effects if anova.has_within else anova.effects.drop(columns=["epsilon_gg", "p_gg"])


def _anova_blocks(name: str, measure: str, anova: Anova) -> list[Block]:
    kind, n_terms = kind_of(anova), len(anova.effects)
    lines = [
        f"{effect_name(row['effect'])}: {f_test(row)}, MSE = {number(row['mse'])}, η²p = "
        f"{share(row['partial_eta2'])}, 95% CI [{share(row['eta2_low'])}, "
        f"{share(row['eta2_high'])}]"
        for row in anova.effects.to_dict("records")
        if n_terms <= _MOST_LINES
    ]
    lines += [
        f"Planned contrast, {row['contrast']}: {number(row['estimate'])}, {interval(row)}, "
        f"{t_test(row, 'p_holm')}"
        for row in anova.planned.to_dict("records")
    ]

    def tests(table: str, caption: str, method: str, *effect: str) -> ReportTable:
        frame = getattr(anova, table)
        return table_of_tests(f"{name}_{table}", caption, frame, measure, method, *effect)

    adjusted = ", at the covariates' means" * bool(anova.slopes)
    holm = "Holm-corrected within each factor."
    means = f"Cell means{adjusted}, with 95% intervals from the pooled error."
    checks = "Assumption checks; a small p speaks against the assumption."
    details = [
        ReportTable(f"{name}_means", means, anova.cell_means),
        tests("planned", "Planned contrasts.", "planned contrast", "contrast"),
        tests("simple_effects", f"Simple effects, {holm}", "simple effect", "factor", "at"),
        tests("pairwise", f"Pairwise contrasts, {holm}", "pairwise contrast", "factor", "contrast"),
        tests("assumptions", checks, "assumption check", "assumption", "test"),
    ]
    caption = f"Type III {kind} of {measure} ({anova.n_people} people)."
    main: Block = table_of_tests(
        f"{name}_anova", caption, shown_effects(anova), measure, f"Type III {kind}", "effect"
    )
    if n_terms > _MOST_LINES:
        main = Folded(f"The {kind} of {measure}, with its {n_terms:,} terms", [main])
    summary = "The tests as text, cell means, contrasts and assumption checks"
    beside = Folded(summary, [Lines(lines), *(table for table in details if len(table.frame))])
    return [main, *map(warning, anova.warnings), beside]


def interaction_plot(
    name: str, measure: str, anova: Anova | NoTest, factors: Sequence[str] = ()
) -> list[Chart]:
    """Of the two factors named, or else of a design that has just two. Blocks have their curves."""
    if isinstance(anova, NoTest):
        return []
    factors = sorted(factors or anova.levels, key=lambda factor: -len(anova.levels[factor]))
    if len(factors) != 2 or BLOCK in factors or len(anova.levels[factors[1]]) > _MOST_PLOTTED:
        return []
    along, by = factors
    lines = [
        line(f"{by}: {level}", means.reset_index(drop=True), "estimate", markers=True, bars=True)
        for level, means in anova.means_by(by, along).groupby(level=0, sort=False)
    ]
    panel = {"title": "", "series": lines, "ticks": anova.levels[along]}
    data = {"panels": [panel], "x_label": along, "y_label": capital(measure)}
    caption = f"{capital(measure)}, by {along} and {by}: means, with 95% intervals."
    return [Chart(f"{name}_interaction", caption, "lines", data)]


def _add_finding(section: Section, measure: str, anova: Anova, effects: Sequence[Row]) -> None:
    """The effects with the smallest p. Among very many terms some are reliable by chance, so then
    they share the error rate."""
    level = ALPHA if len(effects) <= _MOST_LINES else ALPHA / len(effects)
    reliable = sorted((row for row in effects if row["p_gg"] < level), key=lambda row: row["p_gg"])
    if not reliable:
        section.nulls += [measure] if effects else []
        return
    first, *others = (effect_in_words(anova, row) for row in reliable[:_MOST_IN_A_FINDING])
    sentences = [f"{subject(measure)} {first}.", *(f"It {words}." for words in others)]
    if (n_more := len(reliable) - _MOST_IN_A_FINDING) > 0:
        sentences.append(f"Its ANOVA has {counted(n_more, 'other reliable term')}.")
    section.findings.append(" ".join(sentences))


def effect_in_words(anova: Anova, effect: Row) -> str:
    """What an effect looks like, with its test: "was higher for a than for b (...)"."""
    factors = anova.terms[effect["effect"]]
    test = f"{f_test(effect)}, η²p = {share(effect['partial_eta2'])}"
    if len(factors) > 1:
        differences = _simple_differences(anova, factors)
        return f"showed an interaction of {effect_name(effect['effect'])}{differences} ({test})"
    (factor,) = factors
    if (slope := anova.slopes.get(factor)) is not None:
        change = f"{'rose' if slope > 0 else 'fell'} by {number(abs(slope))}"
        return f"{change} for each unit of {factor} ({test})"
    means = anova.means_by(factor)["estimate"]
    if factor == BLOCK:
        first, *_, last = map(number, means)
        return f"went from {first} in the first block to {last} in the last ({test})"
    ranked = sorted(means.index, key=means.__getitem__, reverse=True)
    if len(ranked) == 2:
        (high, low), gap = ranked, difference_between(anova, factor, ranked[0])
        return (
            f"was higher for {_level(factor, high)} than for {_level(factor, low)} "
            f"({number(means[high])} against {number(means[low])}; difference "
            f"{number(gap['estimate'])}, {interval(gap)}; {test}{evidence(gap)})"
        )
    named = [f"{number(means[level])} for {condition_name({factor: level})}" for level in ranked]
    span = series(named) if len(named) <= _MOST_NAMED else f"from {named[0]} down to {named[-1]}"
    return f"differed by {factor}: {span} ({test})"


def difference_between(anova: Anova, factor: str, first: str) -> Row:
    """The pairwise contrast of a factor with two levels, as this level minus the other."""
    (row,) = anova.pairwise[anova.pairwise["factor"] == factor].to_dict("records")
    if first == anova.levels[factor][0]:
        return row
    return row | {"estimate": -row["estimate"], "low": -row["high"], "high": -row["low"]}


def _level(factor: str, level: str) -> str:
    return f"{factor} {level}" if len(level) < 3 or level in ("yes", "true", "false") else level


def _simple_differences(anova: Anova, factors: tuple[str, ...]) -> str:
    """One factor's difference at each level of the other, if there are few."""
    if frozenset(factors) not in anova.marginal_means:
        return ""
    inner, outer = sorted(factors, key=lambda name: (name != BLOCK, len(anova.levels[name])))
    levels, means = anova.levels[inner], anova.means_by(inner, outer)["estimate"]
    if (inner != BLOCK and len(levels) > 2) or len(anova.levels[outer]) > _MOST_NAMED:
        return ""
    if inner == BLOCK:
        first, second, what = levels[-1], levels[0], "the last block minus the first"
    else:
        first, second = levels
        what = f"{_level(inner, first)} minus {_level(inner, second)}"
    gaps = (
        f"{number(means[first, at] - means[second, at])} for {_level(outer, at)}"
        for at in anova.levels[outer]
    )
    return f": {what} was {series(gaps)}"
