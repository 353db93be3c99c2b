import math
from collections.abc import Iterator

from ....study.design.analyses import BLOCK
from ....study.design.schema import Design
from ...figures.chart import Chart
from ...reporting.document import Finding, Folded, Section, Text
from ...reporting.formats import number
from ...reporting.sentences import interval, quoted, too_few
from ...reporting.tested import table_of_tests
from ..shared.anova_section import add_anova, interaction_plot
from ..shared.course_section import add_curves, block_anova_scope, mixed_model_blocks, phase_number
from ..shared.map_figures import matrix_with_table
from .tables import AccuracyCourse, Chance, Learning

_CHANCE_OF_MANY = 0.4  # below it, more than two labels are in use


def describe(learning: Learning, design: Design) -> Iterator[Section]:
    section = Section("Accuracy")
    add_chance(section, "chance", "accuracy", learning.chance, design)
    curves = {
        phase: add_course(section, course, design) for phase, course in learning.courses.items()
    }
    is_central = not learning.has_criterion
    if learning.overall and learning.scored_phases:
        # With several phases, each has its own findings.
        is_alone = len(learning.scored_phases) == 1
        measure = f"accuracy in {learning.scored_phases[0]}" if is_alone else "overall accuracy"
        plot = interaction_plot("accuracy", measure, learning.overall) if is_central else []
        figures = [*plot, *curves.get(learning.scored_phases[0], [])]
        about = bool if is_alone else None
        add_anova(
            section,
            "accuracy",
            measure,
            learning.overall,
            about=about,
            figures=figures,
            is_central=is_central and is_alone,
            is_folded=not is_alone,
        )
        section.blocks += plot
    elif learning.scored_phases:
        text = "Overall accuracy is not compared, since conditions differ in the phases it covers."
        section.blocks.append(Text(text))
    for phase, anova in learning.by_phase.items():
        name = f"accuracy_{phase_number(design, phase)}"
        is_last = phase == learning.scored_phases[-1]
        add_anova(
            section,
            name,
            f"accuracy in {phase}",
            anova,
            figures=curves.get(phase, []),
            is_central=is_central and is_last,
        )
    for phase, tables in learning.confusions.items():
        name = f"confusions_{phase_number(design, phase)}"
        caption = f"Responses in {phase} to the items of each category: mean shares over people."
        figure, table = matrix_with_table(name, caption, tables, "right answer")
        if phase == learning.scored_phases[-1]:
            section.blocks.append(figure)
            section.exhibits.append(figure)
        section.blocks.append(Folded(f"Responses by category in {phase}", [table]))
    yield section


def add_course(section: Section, accuracy: AccuracyCourse, design: Design) -> list[Chart]:
    """Add a phase's curves, its ANOVA on blocks and its mixed model. It gives the curves."""
    course, blocks = accuracy.course, accuracy.course.blocks
    measure, place = f"accuracy in {blocks.phase}", phase_number(design, blocks.phase)
    chance = None if math.isnan(accuracy.chance) else accuracy.chance
    notes = " The dotted line is chance." if chance else ""
    if blocks.error_free:
        notes += " Those who reached the criterion count as error-free from then on."
    elif accuracy.has_criterion:
        notes += (
            " A block has only those who had not yet reached the criterion, so a curve can fall."
        )
    axes = {"y_label": "Proportion correct", "y_range": (0, 1.03), "level": chance}
    what = f"Mean accuracy in {blocks.phase}"
    figures = add_curves(section, f"learning_curves_{place}", what, notes, course, design, **axes)
    section.exhibits += figures
    section.blocks += block_anova_scope(measure, course)
    if course.anova:
        over = f"{measure} ({blocks.span})"
        add_anova(
            section,
            f"blocks_{place}",
            over,
            course.anova,
            about=lambda term: BLOCK in term,
            figures=figures,
            scope=", with learners error-free once they left," * bool(blocks.error_free),
        )
    section.blocks += mixed_model_blocks(f"accuracy_{place}", measure, course, is_binary=True)
    return figures


def add_chance(section: Section, name: str, measure: str, chance: Chance, design: Design) -> None:
    """The finding is about everyone together, in the last of the phases with right answers."""
    if chance.everyone.empty:
        return
    method, guessing = "one-sample t test against chance", "guessing evenly among the labels in use"
    caption = f"Everyone's accuracy, against {guessing}."
    table = table_of_tests(f"{name}_overall", caption, chance.everyone, measure, method, "phase")
    section.blocks.append(table)
    if len(chance.conditions):
        caption = f"Each condition's accuracy against {guessing}, Holm-corrected within a phase."
        tests = table_of_tests(
            name, caption, chance.conditions, measure, method, "phase", "condition"
        )
        section.blocks.append(Folded("Against chance, by condition", [tests]))
    test, level = table.tests[-1], chance.everyone["chance"].iloc[-1]
    measure = f"{measure} in {test['effect']}"
    mean = f"Mean {measure} was {number(test['estimate'])}"
    is_assumed = not design.runnable and float(level) < _CHANCE_OF_MANY
    versus = (
        f"chance ({number(level)}{', if every trial offered all the labels in use' * is_assumed})"
    )
    if math.isnan(test["p"]):
        section.findings.append(Finding(f"{mean} for everyone, against {versus}.", [table]))
        return
    mean, side = f"{mean}, {interval(test)}", "above" if test["estimate"] > level else "below"
    unsure = too_few(test["n"], test["n"]) or "There was no reliable evidence that"
    otherwise = f"{mean}. {unsure} it differed from {versus}, {quoted(test)}."
    text = f"{mean}, which is {side} {versus}, {quoted(test)}."
    section.findings.append(Finding(text, [table], test, otherwise, f"{measure}, {side} chance"))
