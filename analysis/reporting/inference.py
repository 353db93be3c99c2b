"""One ANOVA as a report shows it: result lines, the table, and all that goes beside it."""

from typing import Any

import pandas as pd

from ...study.dataset import Dataset
from ...study.design.values import condition_name
from ...study.errors import SortalError, series
from ...study.tables.names import unused
from ..measures.scores import conditions_of, in_design_order
from ..statistics.assumptions import assumption_checks, cautions
from ..statistics.cells import Cells, arrange
from ..statistics.contrasts import cell_means, pairwise, planned, simple_effects
from ..statistics.factorial import ALPHA, anova_table, partial_eta2_interval
from .document import Block, Folded, Lines, ReportTable, Section, Text, warning
from .formats import degrees, effect_name, number, p_statement, share


def cells_of(
    dataset: Dataset, scores: "pd.Series[Any]", within: pd.DataFrame | None = None
) -> Cells:
    """Scores by run, on the factors that vary. `within` has the levels of any others."""
    design = dataset.design
    data = in_design_order(design, conditions_of(dataset).loc[scores.index]).reset_index(drop=True)
    varying = [name for name in design.factors if data[name].nunique() > 1]
    between = [name for name in varying if name not in design.repeated]
    repeated = [name for name in varying if name in design.repeated]
    if within is not None:
        data = data.join(within.reset_index(drop=True))
        repeated += list(within.columns)
    if not between and not repeated:
        raise SortalError("The data come from one condition, so there is nothing to compare.")
    dv = unused(str(scores.name), list(data.columns))
    data[dv] = scores.astype(float).to_numpy()
    return arrange(data, dv, between, repeated, "participant")


def add_anova(
    section: Section,
    name: str,
    what: str,
    dataset: Dataset,
    scores: "pd.Series[Any]",
    within: pd.DataFrame | None = None,
    *,
    is_finding: bool = True,
) -> pd.DataFrame | None:
    """Add the ANOVA of the scores on the design's factors, or say why there is none."""
    try:
        cells = cells_of(dataset, scores, within)
    except SortalError as reason:
        section.blocks.append(Text(f"There is no ANOVA of {what}. {reason}"))
        return None
    table, means, checks = anova_table(cells), cell_means(cells), assumption_checks(cells)
    effects = [{str(key): value for key, value in row.items()} for row in table.to_dict("records")]
    for effect in effects:
        dfs = (effect[df] * effect["epsilon_gg"] for df in ("df1", "df2"))
        effect["eta2_low"], effect["eta2_high"] = partial_eta2_interval(effect["F"], *dfs)
    table = pd.DataFrame(effects)
    shown = table if cells.within else table.drop(columns=["epsilon_gg", "p_gg"])
    contrasts = planned(cells, dataset.design.analysis.contrasts)
    lines = [
        f"{effect_name(effect['effect'])}: {_result(effect)}, {_size(effect)}" for effect in effects
    ]
    lines += [_contrast(row) for row in contrasts.to_dict("records")]
    details = [
        ReportTable(
            f"{name}_means", "Cell means, with 95% intervals from the pooled error.", means
        ),
        ReportTable(f"{name}_planned", "Planned contrasts.", contrasts),
        ReportTable(
            f"{name}_simple_effects",
            "Simple effects, Holm-corrected within each factor.",
            simple_effects(cells),
        ),
        ReportTable(
            f"{name}_pairwise",
            "Pairwise contrasts, Holm-corrected within each factor.",
            pairwise(cells),
        ),
        ReportTable(
            f"{name}_assumptions",
            "Assumption checks; a small p speaks against the assumption.",
            checks,
        ),
    ]
    blocks: list[Block] = [
        ReportTable(
            f"{name}_anova", f"Type III ANOVA of {what} ({len(cells.scores)} people).", shown
        ),
        Lines(lines),
        *(warning(text) for text in [*cells.notes, " ".join(cautions(cells, checks))] if text),
        Folded(
            "Cell means, contrasts and assumption checks",
            [each for each in details if len(each.frame)],
        ),
    ]
    section.blocks += blocks
    if is_finding:
        section.findings.append(_finding(what + left_out(dataset, scores), effects, means))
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


def _result(effect: dict[str, Any]) -> str:
    if pd.isna(effect["F"]):
        return "no error variance, so no test"
    first, second = (degrees(effect[df] * effect["epsilon_gg"]) for df in ("df1", "df2"))
    return f"F({first}, {second}) = {effect['F']:.2f}, {p_statement(effect['p_gg'])}"


def _size(effect: dict[str, Any]) -> str:
    return (
        f"η²p = {share(effect['partial_eta2'])}, 95% CI [{share(effect['eta2_low'])}, "
        f"{share(effect['eta2_high'])}]"
    )


def _contrast(row: Any) -> str:
    interval = f"95% CI [{number(row['low'])}, {number(row['high'])}]"
    test = f"t({row['df']}) = {number(row['t'])}, {p_statement(row['p_holm'])}"
    return f"Planned contrast, {row['contrast']}: {number(row['estimate'])}, {interval}, {test}"


def _finding(what: str, effects: list[dict[str, Any]], means: pd.DataFrame) -> str:
    found = [each for each in effects if each["p_gg"] < ALPHA]
    absent = [effect_name(each["effect"]) for each in effects if each["p_gg"] >= ALPHA]
    if len(absent) > 4:
        absent = [f"the {'other ' * bool(found)}{len(absent)} terms"]
    subject = what[0].upper() + what[1:]
    if not found:
        tested = f" of {series(absent, 'or')}" if absent else ""
        return (
            f"{subject} showed no reliable effect{tested}, which does not prove that there is none."
        )
    detail = len(found) <= 3
    named = [
        effect_name(each["effect"]) + f" ({_result(each) if detail else p_statement(each['p_gg'])})"
        for each in found
    ]
    low, high = (means.iloc[place] for place in (means["mean"].argmin(), means["mean"].argmax()))
    rest = f", but not reliably on {series(absent, 'or')}" if absent else ""
    return (
        f"{subject} depended on {series(named)}{rest}. Means ran from {number(low['mean'])} "
        f"({low['cell']}) to {number(high['mean'])} ({high['cell']})."
    )
