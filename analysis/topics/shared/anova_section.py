"""An ANOVA as a report shows it: the table, what goes beside it, and its findings."""

from collections.abc import Callable, Sequence

import pandas as pd

from ....study.design.analyses import BLOCK
from ...figures.chart import MOST_LINES, Chart, line
from ...reporting.document import Block, Finding, Folded, Lines, ReportTable, Section, Text
from ...reporting.formats import effect_name, number, share
from ...reporting.sentences import capital, interval, quoted
from ...reporting.tested import table_of_tests
from .anova import Anova, NoTest
from .effect_sentences import effect_in_words, no_effect_in_words

_MOST_LINES = 15  # effects, in a table that is not folded away
_MOST_NULLS = 3  # effects that are each reported, whatever their result


def add_anova(
    section: Section,
    name: str,
    measure: str,
    anova: Anova | NoTest,
    *,
    about: Callable[[tuple[str, ...]], bool] | None = bool,
    figures: Sequence[Chart] = (),
    scope: str = "",
    is_central: bool = False,
    is_folded: bool = False,
) -> None:
    """Add an ANOVA, with an exploratory finding for each term that it is `about`.

    A finding cites the `figures`, and gives the `scope` after the measure. Of a measure that
    `is_central`, the short report also says if no effect was found, or none could be tested.
    """
    if isinstance(anova, NoTest):
        if anova.reason and not is_folded:
            text = f"{capital(measure)} could not be compared. {anova.reason}"
            section.blocks.append(Text(text))
            section.findings += [Finding(text)] if is_central else []
        return
    table, beside = _tables(name, measure, anova)
    blocks = [table, *map(Text, anova.notes), beside]
    is_long = len(anova.effects) > _MOST_LINES
    section.blocks += (
        [Folded(f"{kind_of(anova)} of {measure}", blocks)] if is_folded or is_long else blocks
    )
    for test, term in zip(table.tests, anova.terms.values(), strict=True):
        # A covariate is there to adjust for. Whether it interacts is no question of the study's.
        if about and about(term) and (len(term) == 1 or not anova.slopes.keys() & term):
            says_null = (
                is_central and len(anova.terms) <= _MOST_NULLS and term[0] not in anova.slopes
            )
            finding = Finding(
                effect_in_words(measure + scope, anova, term, test),
                [*figures[:1], table],
                test,
                otherwise=no_effect_in_words(measure + scope, anova, term, test) * bool(says_null),
                name=f"{effect_name(test['effect'])}, on {measure}",
                rank=2 * len(term) - is_central + (BLOCK in term),
            )
            section.findings.append(finding)


def kind_of(anova: Anova) -> str:
    return "ANCOVA" if anova.slopes else "ANOVA"


def shown_effects(anova: Anova) -> pd.DataFrame:
    """Without a within-subject factor, there is no sphericity to correct for."""
    return anova.effects if anova.has_within else anova.effects.drop(columns=["epsilon_gg", "p_gg"])


def _tables(name: str, measure: str, anova: Anova) -> tuple[ReportTable, Block]:
    """The ANOVA's own table, and the others."""

    def tests(table: str, caption: str, method: str, *effect: str) -> ReportTable:
        frame = getattr(anova, table)
        return table_of_tests(
            f"{name}_{table}", caption, frame, measure, method, *effect, n=anova.n_people
        )

    kind, holm = f"Type III {kind_of(anova)}", "Holm-corrected within each factor."
    caption = f"{kind} of {measure} ({anova.n_people} people)."
    main = table_of_tests(
        f"{name}_anova",
        caption,
        shown_effects(anova),
        measure,
        kind,
        "effect",
        n=anova.n_people,
        cautions=anova.cautions,
    )
    planned = tests("planned", "Planned contrasts.", "planned contrast", "contrast")
    lines = [
        f"{effect_name(test['effect'])}: {quoted(test)}; MSE = {number(row['mse'])}, 95% CI of η²p "
        f"[{share(row['eta2_low'])}, {share(row['eta2_high'])}]"
        for test, row in zip(main.tests, anova.effects.to_dict("records"), strict=True)
        if len(main.tests) <= _MOST_LINES
    ]
    lines += [
        f"Planned contrast, {test['effect']}: {number(test['estimate'])}, {interval(test)}, "
        f"{quoted(test)}"
        for test in planned.tests
    ]
    adjusted = ", at the covariates' means" if anova.slopes else ""
    means = f"Cell means{adjusted}, with 95% intervals from the pooled error."
    checks = "Assumption checks; a small p speaks against the assumption."
    details = [
        ReportTable(f"{name}_means", means, anova.cell_means),
        planned,
        tests("simple_effects", f"Simple effects, {holm}", "simple effect", "factor", "at"),
        tests("pairwise", f"Pairwise contrasts, {holm}", "pairwise contrast", "factor", "contrast"),
        tests("assumptions", checks, "assumption check", "assumption", "test"),
    ]
    summary = "The tests as text, cell means, contrasts and assumption checks"
    return main, Folded(summary, [Lines(lines), *(table for table in details if len(table.frame))])


def interaction_plot(
    name: str, measure: str, anova: Anova | NoTest, factors: Sequence[str] = ()
) -> list[Chart]:
    """Of the two factors named, or else of a design that has just two. Blocks have their curves."""
    if isinstance(anova, NoTest):
        return []
    factors = sorted(factors or anova.levels, key=lambda factor: -len(anova.levels[factor]))
    if len(factors) != 2 or BLOCK in factors or len(anova.levels[factors[1]]) > MOST_LINES:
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
