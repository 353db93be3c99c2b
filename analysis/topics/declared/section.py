"""The report's section on the analyses that the design declares, in their order."""

import pandas as pd

from ....study.dataset import Dataset
from ....study.design.analyses import DeclaredTest
from ....study.design.changes import plan_changes
from ....study.design.schema import Design
from ....study.errors import SortalError, listed
from ...data.cells import cells_of
from ...figures.interactions import interaction_figure
from ...pipeline import Analysis
from ...reporting.document import Block, ReportTable, Section, Text, warning
from ...reporting.formats import effect_name, number
from ...reporting.inference import effects_table, warnings_of
from ...reporting.sentences import capital, described, evidence, f_test, interval, subject, t_test
from ...reporting.tested import tests_in
from ...statistics.assumptions import assumption_checks
from ...statistics.cells import Cells
from ...statistics.contrasts import against, difference, mean_of
from ...statistics.factorial import ALPHA
from .tables import declared_tests, measure_name, scores_for

DECLARED = "Declared analyses"


def declared_section(analysis: Analysis) -> Section:
    section, dataset = Section(DECLARED), analysis.dataset
    tests, first = declared_tests(dataset.design), _first_design(dataset)
    if first and (changes := plan_changes(first, dataset.design)):
        section.blocks.append(
            warning(f"Since the first session, the plan has changed: {listed(changes, 12)}.")
        )
    elif tests:
        section.blocks.append(
            Text(
                "These were in the design when the first session ran, and the plan has not changed."
                if first
                else (
                    "The data were imported, so whether these were declared before it is not known."
                )
            )
        )
    for place, test in enumerate(tests, 1):
        try:
            scores, chance = scores_for(analysis, test)
            answer, blocks = _answered(f"declared_{place}", test, cells_of(dataset, scores), chance)
        except SortalError as reason:
            answer, blocks = f"The test of {measure_name(test)} could not be made. {reason}", []
        is_late = first and test not in declared_tests(first)
        late = "(Declared after the first session.)" if is_late else ""
        section.findings.append(" ".join(filter(None, [test.question, answer, late])))
        section.blocks += [Text(f"{place}. {section.findings[-1]}"), *blocks]
    return section


def _first_design(dataset: Dataset) -> Design | None:
    """An export has no dates. There, the session whose plan is least like today's stands in."""
    everyone = [*dataset.sessions, *(session for session, _ in dataset.excluded)]
    ran = [each for each in everyone if each.design.runnable]
    if all(each.record.started for each in ran):
        return min(ran, key=lambda each: each.record.started or "").design if ran else None
    return max(
        (each.design for each in ran), key=lambda each: len(plan_changes(each, dataset.design))
    )


def _answered(
    name: str, test: DeclaredTest, cells: Cells, chance: float
) -> tuple[str, list[Block]]:
    for factor in test.compared:
        if factor not in cells.levels:
            raise SortalError(f"The data have only one level of {factor}.")
    for factor, level in [*test.contrast.items(), *test.versus.items()]:
        if level not in cells.levels[factor]:
            raise SortalError(f"The data have no {factor} '{level}'.")
    what = measure_name(test)
    if test.effect:
        words, frame, method = _effect(test, cells)
    elif test.contrast:
        words, frame, method = _contrast(test, cells)
    else:
        words, frame, method = _against(
            cells, chance if test.against == "chance" else float(test.against or 0)
        )
    tests = [row | {"declared": True} for row in tests_in(frame, what, method, "effect")]
    figure = (
        interaction_figure(f"{name}_interaction", what, cells, test.effect) if test.effect else None
    )
    blocks: list[Block] = [
        ReportTable(
            name, f"The declared test of {what} ({len(cells.scores)} people).", frame, tests=tests
        )
    ]
    return f"{subject(what)} {words}.", [
        *blocks,
        *filter(None, [figure]),
        *warnings_of(cells, assumption_checks(cells)),
    ]


def _effect(test: DeclaredTest, cells: Cells) -> tuple[str, pd.DataFrame, str]:
    table = effects_table(cells)
    frame = table[[set(cells.terms[each]) == set(test.effect) for each in table["effect"]]]
    (effect,) = frame.to_dict("records")
    words = described(cells, effect)
    if not effect["p_gg"] < ALPHA:
        levels, size = cells.levels[test.effect[0]], ""
        if len(test.effect) == 1 and len(levels) == 2:
            gap = difference(cells, *({test.effect[0]: level} for level in levels))
            size = (
                f"{evidence(gap)}; {' − '.join(levels)} = {number(gap['estimate'])}, "
                f"{interval(gap)}"
            )
        words = (
            f"showed no reliable effect of {effect_name(effect['effect'])} ({f_test(effect)}{size})"
        )
    shown = frame if cells.within else frame.drop(columns=["epsilon_gg", "p_gg"])
    return words, shown, "Type III ANCOVA" if cells.covariates else "Type III ANOVA"


def _contrast(test: DeclaredTest, cells: Cells) -> tuple[str, pd.DataFrame, str]:
    row = difference(cells, test.contrast, test.versus or None)
    first, second = (
        ", ".join(each.values()) or "the rest" for each in (test.contrast, test.versus)
    )
    mean = mean_of(cells, test.contrast)
    words = (
        f"was {_direction(row)} for {first} than for {second} ({number(mean)} against "
        f"{number(mean - row['estimate'])}; difference {number(row['estimate'])}, "
        f"{interval(row)}; {t_test(row)})"
    )
    return words, pd.DataFrame([{"effect": f"{first} − {second}"} | row]), "planned contrast"


def _against(cells: Cells, value: float) -> tuple[str, pd.DataFrame, str]:
    row, own = against(cells, value), cells.scores.mean(axis=1)
    words = (
        f"was {number(row['estimate'])}, {interval(row)}, which is {_direction(row, value)} "
        f"than {number(value)} ({t_test(row)}). Of {len(own):,} people, "
        f"{(own > value + 1e-12).sum():,} were above that and {(own < value - 1e-12).sum():,} below"
    )
    return words, pd.DataFrame([{"effect": f"against {value:.4g}"} | row]), "one-sample t test"


def _direction(row: dict[str, float], null: float = 0) -> str:
    word = "higher" if row["estimate"] > null else "lower"
    return word if row["p"] < ALPHA else f"not reliably {word}"


def declaration(test: DeclaredTest) -> str:
    """For a pre-registration."""
    if test.effect:
        how = f"the {' × '.join(test.effect)} term of a Type III ANOVA"
    elif test.contrast:
        rest = ", ".join(test.versus.values()) or "the mean of the other cells"
        how = f"a two-sided contrast of {', '.join(test.contrast.values())} with {rest}"
    else:
        how = f"a two-sided t test against {test.against}"
    return " ".join(filter(None, [test.question, f"{capital(measure_name(test))}: {how}."]))
