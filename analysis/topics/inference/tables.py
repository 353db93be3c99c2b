from typing import NamedTuple

from ..base import Analysis
from ..learning.tables import AccuracyCourse, Chance, accuracy_courses, against_chance, only_infers
from ..shared.anova import Anova, NoTest, anova_of


class Inferences(NamedTuple):
    courses: dict[str, AccuracyCourse]  # of the phases that have no other kind of trial
    anovas: dict[str, tuple[Anova | NoTest, Anova | NoTest]]  # by item, and by hidden feature
    chance: Chance


def compute(analysis: Analysis) -> Inferences | None:
    dataset, design, trials = analysis.dataset, analysis.dataset.design, analysis.trials
    if not any("inference" in version.phase.kinds for version in design.versions()):
        return None
    anovas, is_inference = {}, trials.frame["asked"].str.startswith("feature: ")
    for phase in design.main_phases:
        if (kept := trials.among([phase.name]) & is_inference).any():
            by_item, by_feature = (
                anova_of(dataset, trials.scores(trials.accuracy, kept, by))
                for by in (trials.item_columns(phase), {"asked": trials.column("asked")})
            )
            anovas[phase.name] = by_item, by_feature
    phases = list(filter(only_infers, design.main_phases))
    return Inferences(accuracy_courses(trials, phases), anovas, against_chance(trials, phases))
