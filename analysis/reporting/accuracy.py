"""The report's section on learning: curves, accuracy against chance, and its change over blocks."""

from ...study.design.analyses import BLOCK
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ..data.blocks import bins_of
from ..figures.overlays import learning_curves
from ..pipeline import Analysis
from .chance import add_chance
from .document import Section, Text
from .growth import add_growth
from .inference import add_anova, interaction_plot


def learning_section(analysis: Analysis) -> Section:
    section, dataset = Section("Learning"), analysis.dataset
    has_criterion, has_phases = bool(analysis.efficiency), len(analysis.accuracy.columns) > 1
    for place, phase in enumerate(dataset.design.phases, 1):
        if phase.feedback and not only_infers(phase):
            add_course(section, analysis, phase, place)
    overall = analysis.scores["accuracy"]
    if _scores_the_same_phases(dataset.design):
        is_main = not has_criterion and not (has_phases and dataset.design.transfer)
        add_anova(section, "accuracy", "overall accuracy", dataset, overall, is_folded=not is_main)
        section.blocks += (
            interaction_plot("accuracy", "overall accuracy", dataset, overall) if is_main else []
        )
    else:
        text = "Overall accuracy is not compared, since conditions differ in the phases it covers."
        section.blocks.append(Text(text))
    for place, phase in enumerate(dataset.design.phases, 1):
        if phase.name in analysis.accuracy and not only_infers(phase):
            scores = analysis.accuracy[phase.name].dropna().rename(f"accuracy_{phase.name}")
            is_told_elsewhere = phase.feedback or bool(dataset.design.analysis.transfer_by)
            add_anova(
                section,
                f"accuracy_{place}",
                f"accuracy in {phase.name}",
                dataset,
                scores,
                is_folded=is_told_elsewhere,
            )
    add_chance(
        section, analysis, "chance", [p for p in dataset.design.main_phases if not only_infers(p)]
    )
    if not has_criterion:
        section.blocks.append(
            Text(
                "The design has no criterion, so there are no trials to criterion. Give a phase a "
                "`block` and a `criterion` in study.toml to get them."
            )
        )
    return section


def only_infers(phase: Phase) -> bool:
    return set(phase.kinds) == {"inference"}


def _scores_the_same_phases(design: Design) -> bool:
    """Judged by kinds of trial and feedback, since each condition may have its own phases."""
    phases = (
        [each for each in design.phases_in(condition) if not each.practice]
        for condition in design.conditions
    )
    return len({tuple((each.kinds, each.feedback) for each in own) for own in phases}) == 1


def add_course(section: Section, analysis: Analysis, phase: Phase, place: int) -> None:
    """A phase's curves, its ANOVA on blocks and its mixed model, if it has answers to score."""
    trials, what = analysis.trials, f"accuracy in {phase.name}"
    kept = trials.among([phase.name])
    if trials.accuracy[kept].isna().all():
        return
    section.blocks += filter(
        None, [learning_curves(f"learning_curves_{place}", trials, phase.name)]
    )
    bins = bins_of(trials, phase.name, may_fill=True)
    if bins.count < 2:
        section.blocks.append(Text(f"There is no ANOVA of {what} by block. {bins.explanation}"))
    else:
        section.blocks.append(Text(f"The next ANOVA is of {what} by block. {bins.explanation}"))
        scores = bins.accuracy(trials, kept, {})
        add_anova(
            section,
            f"blocks_{place}",
            f"{what} (over {bins.span})",
            analysis.dataset,
            *scores,
            about=lambda term: BLOCK in term,
        )
    add_growth(
        section, f"accuracy_{place}", what, trials, phase.name, trials.accuracy, is_binary=True
    )
