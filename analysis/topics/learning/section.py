from collections.abc import Iterator

import pandas as pd

from ....study.design.analyses import BLOCK
from ....study.design.schema import Design
from ....study.errors import series
from ...reporting.document import Section, Text
from ...reporting.formats import number, share
from ...reporting.sentences import interval, t_test
from ...reporting.summary import table_of_tests
from ...statistics import ALPHA
from ..shared.anova_section import add_anova, interaction_plot
from ..shared.course_section import (
    block_anova_scope,
    curve_figure,
    mixed_model_blocks,
    phase_number,
)
from .tables import AccuracyCourse, Learning

_MOST_NAMED = 4  # conditions


def describe(learning: Learning, design: Design) -> Iterator[Section]:
    section = Section("Learning")
    for course in learning.courses.values():
        add_course(section, course, design)
    if learning.overall is None:
        text = "Overall accuracy is not compared, since conditions differ in the phases it covers."
        section.blocks.append(Text(text))
    else:
        is_main = not (learning.has_criterion or (learning.has_several_phases and design.transfer))
        add_anova(section, "accuracy", "overall accuracy", learning.overall, is_folded=not is_main)
        if is_main:
            section.blocks += interaction_plot("accuracy", "overall accuracy", learning.overall)
    for phase, anova in learning.by_phase.items():
        is_told_elsewhere = design.phase(phase).feedback or bool(design.analysis.transfer_by)
        name = f"accuracy_{phase_number(design, phase)}"
        add_anova(section, name, f"accuracy in {phase}", anova, is_folded=is_told_elsewhere)
    add_chance(section, "chance", learning.chance)
    if not learning.has_criterion:
        text = (
            "The design has no criterion, so there are no trials to criterion. Give a phase a "
            "`block` and a `criterion` in study.toml to get them."
        )
        section.blocks.append(Text(text))
    yield section


def add_course(section: Section, accuracy: AccuracyCourse, design: Design) -> None:
    """A phase's curves, its ANOVA on blocks and its mixed model."""
    course, blocks = accuracy.course, accuracy.course.blocks
    measure, place = f"accuracy in {blocks.phase}", phase_number(design, blocks.phase)
    caption = (
        f"Accuracy in {blocks.phase}: means over people, with 95% intervals. The dotted line is "
        "chance."
    )
    if blocks.error_free:
        caption += " Those who reached the criterion count as error-free from then on."
    elif accuracy.has_criterion:
        caption += (
            " A block has only those still in the phase, so a curve can fall as learners leave."
        )
    axes = {"y_label": "Proportion correct", "y_range": (0, 1.03), "level": accuracy.chance}
    section.blocks += curve_figure(f"learning_curves_{place}", caption, course, design, **axes)
    section.blocks.append(block_anova_scope(measure, course))
    if course.anova:
        over = f"{measure} (over {blocks.span})"
        add_anova(section, f"blocks_{place}", over, course.anova, about=lambda term: BLOCK in term)
    section.blocks += mixed_model_blocks(f"accuracy_{place}", measure, course, is_binary=True)


def add_chance(section: Section, name: str, tests: pd.DataFrame) -> None:
    """The finding is about the last of the phases that have right answers."""
    if tests.empty:
        return
    caption = (
        "Accuracy against guessing evenly among the labels in use, Holm-corrected over the "
        "conditions of a phase."
    )
    method = "one-sample t test against chance"
    section.blocks.append(
        table_of_tests(name, caption, tests, "accuracy", method, "phase", "condition")
    )
    last = tests[tests["phase"] == tests["phase"].iloc[-1]].dropna(subset="p")
    section.findings += _chance_finding(last) if len(last) else []


def _chance_finding(tests: pd.DataFrame) -> Iterator[str]:
    """There is none if several conditions all beat chance, as everyone expects."""
    rows, opening = tests.to_dict("records"), f"Accuracy in {tests['phase'].iloc[0]} was"
    chance = f"chance ({series(dict.fromkeys(map(share, tests['chance'])), 'or')})"
    is_above = (tests["p_holm"] < ALPHA) & (tests["mean"] > tests["chance"])
    if len(rows) == 1:
        (row,) = rows
        verdict = (
            "above"
            if is_above.all()
            else "below"
            if row["p_holm"] < ALPHA
            else "not reliably different from"
        )
        whose = "" if row["condition"] == "everyone" else f" for {row['condition']}"
        yield (
            f"{opening} {number(row['mean'])}{whose}, {interval(row)}, which is {verdict} "
            f"{chance}; {t_test(row)}."
        )
    elif others := tests["condition"][~is_above].tolist():
        whose = "; ".join(others) if len(others) <= _MOST_NAMED else f"{len(others)} conditions"
        yield (
            f"{opening} {number(tests['mean'].min())} to {number(tests['mean'].max())}, and not "
            f"reliably above {chance} for {whose if is_above.any() else 'any condition'}."
        )
