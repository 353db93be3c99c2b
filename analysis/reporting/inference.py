"""One ANOVA as a report shows it: result lines, the table, and all that goes beside it."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ...study.dataset import Dataset
from ...study.design.values import condition_name
from ...study.errors import SortalError, counted, series
from ..data.cells import cells_of
from ..data.scores import conditions_of
from ..data.trials import Scores
from ..figures.chart import Chart
from ..figures.interactions import interaction_figure
from ..statistics.assumptions import assumption_checks, cautions
from ..statistics.cells import Cells
from ..statistics.contrasts import cell_means, pairwise, planned, simple_effects
from ..statistics.factorial import ALPHA, all_effects, partial_eta2_interval, table_of
from .document import Block, Folded, Lines, ReportTable, Section, Text, warning
from .formats import effect_name, number, share
from .sentences import described, f_test, interval, subject, t_test
from .tested import tests_in

_MOST_LINES, _MOST_IN_A_FINDING = 15, 2  # effects
_MOST_CELLS = 256  # for simple effects


def add_anova(
    section: Section,
    name: str,
    what: str,
    dataset: Dataset,
    scores: "pd.Series[Any]",
    within: pd.DataFrame | None = None,
    *,
    is_finding: bool = True,
    is_folded: bool = False,
    about: Callable[[tuple[str, ...]], bool] = bool,
) -> pd.DataFrame | None:
    """Add the ANOVA of the scores on the design's factors, or say why there is none. A finding is
    `about` only the terms that pass that test."""
    try:
        cells = cells_of(dataset, Scores(scores, within), to_compare=True)
    except SortalError as reason:
        section.blocks += [] if is_folded else [Text(f"There is no ANOVA of {what}. {reason}")]
        return None
    table = effects_table(cells)
    blocks = anova_blocks(name, what, dataset, cells, table)
    section.blocks += [Folded(f"ANOVA of {what}", blocks)] if is_folded else blocks
    if is_finding and not is_folded:
        effects = [each for each in table.to_dict("records") if about(cells.terms[each["effect"]])]
        _add_finding(section, what + left_out(dataset, scores), cells, effects)
    return table


def left_out(dataset: Dataset, scores: "pd.Series[Any]") -> str:
    """Names the levels of factors in which nobody has a score."""
    everyone = conditions_of(dataset)
    scored = everyone.loc[scores.dropna().index]
    levels = [
        condition_name({name: level})
        for name in dataset.design.factors
        for level in dict.fromkeys(everyone[name])
        if level not in set(scored[name])
    ]
    return f" (which {series(levels)} did not have)" if levels else ""


def effects_table(cells: Cells) -> pd.DataFrame:
    effects = all_effects(cells)
    table = table_of(cells, effects)
    limits = [
        partial_eta2_interval(e.f, e.df1 * e.epsilon, e.df2 * e.epsilon) for e in effects.values()
    ]
    table = table.join(pd.DataFrame(limits, columns=["eta2_low", "eta2_high"]))
    return table.assign(mse=[e.ss_error / (e.df2 * e.epsilon) for e in effects.values()])


def anova_blocks(
    name: str, what: str, dataset: Dataset, cells: Cells, table: pd.DataFrame
) -> list[Block]:
    checks, contrasts = assumption_checks(cells), planned(cells, dataset.design.analysis.contrasts)
    effects = table.to_dict("records") if len(table) <= _MOST_LINES else []
    lines = [f"{effect_name(each['effect'])}: {f_test(each)}, {_size(each)}" for each in effects]
    lines += [
        f"Planned contrast, {row['contrast']}: {number(row['estimate'])}, {interval(row)}, "
        f"{t_test(row, 'p_holm')}"
        for row in contrasts.to_dict("records")
    ]
    kind = "ANCOVA" if cells.covariates else "ANOVA"
    adjusted = ", at the covariates' means" if cells.covariates else ""

    def tested(
        suffix: str, caption: str, frame: pd.DataFrame, method: str, *effect: str
    ) -> ReportTable:
        return ReportTable(
            f"{name}_{suffix}", caption, frame, tests=tests_in(frame, what, method, *effect)
        )

    details = [
        ReportTable(
            f"{name}_means",
            f"Cell means{adjusted}, with 95% intervals from the pooled error.",
            cell_means(cells),
        ),
        tested("planned", "Planned contrasts.", contrasts, "planned contrast", "contrast"),
        tested(
            "simple_effects",
            "Simple effects, Holm-corrected within each factor.",
            simple_effects(cells) if cells.means.size <= _MOST_CELLS else pd.DataFrame(),
            "simple effect",
            "factor",
            "at",
        ),
        tested(
            "pairwise",
            "Pairwise contrasts, Holm-corrected within each factor.",
            pairwise(cells),
            "pairwise contrast",
            "factor",
            "contrast",
        ),
        tested(
            "assumptions",
            "Assumption checks; a small p speaks against the assumption.",
            checks,
            "assumption check",
            "assumption",
            "test",
        ),
    ]
    main = ReportTable(
        f"{name}_anova",
        f"Type III {kind} of {what} ({len(cells.scores)} people).",
        table if cells.within else table.drop(columns=["epsilon_gg", "p_gg"]),
        tests=tests_in(table, what, f"Type III {kind}", "effect"),
    )
    return [
        main if effects else Folded(f"The {kind} of {what}, with its {len(table):,} terms", [main]),
        *warnings_of(cells, checks),
        Folded(
            "The tests as text, cell means, contrasts and assumption checks",
            [Lines(lines), *(each for each in details if len(each.frame))],
        ),
    ]


def warnings_of(cells: Cells, checks: pd.DataFrame) -> list[Text]:
    return [warning(text) for text in [*cells.notes, " ".join(cautions(cells, checks))] if text]


def interaction_plot(
    name: str, what: str, dataset: Dataset, scores: "pd.Series[Any]"
) -> list[Chart]:
    """Of a design with two factors."""
    try:
        cells = cells_of(dataset, Scores(scores))
    except SortalError:  # the ANOVA says why
        return []
    figure = interaction_figure(f"{name}_interaction", what, cells)
    return [figure] if figure else []


def _size(effect: dict[Any, Any]) -> str:
    return (
        f"MSE = {number(effect['mse'])}, η²p = {share(effect['partial_eta2'])}, 95% CI "
        f"[{share(effect['eta2_low'])}, {share(effect['eta2_high'])}]"
    )


def _add_finding(section: Section, what: str, cells: Cells, effects: list[dict[Any, Any]]) -> None:
    """The effects with the smallest p. Among very many terms, some are reliable by chance, so
    then they share the error rate."""
    level = ALPHA if len(effects) <= _MOST_LINES else ALPHA / len(effects)
    found = sorted(
        (each for each in effects if each["p_gg"] < level), key=lambda each: each["p_gg"]
    )
    if not found:
        section.nulls += [what] if effects else []
        return
    first, *others = (described(cells, each) for each in found[:_MOST_IN_A_FINDING])
    rest = len(found) - _MOST_IN_A_FINDING
    more = [f"Its ANOVA has {counted(rest, 'other reliable term')}."] if rest > 0 else []
    section.findings.append(
        " ".join([f"{subject(what)} {first}.", *(f"It {each}." for each in others), *more])
    )
