"""What the report says of a test without feedback, by kind of item."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ...study.trial import CATEGORY
from ..data.items import informative
from ..data.trials import Scores, TrialTable
from ..figures.maps import mapped_labels
from ..figures.overlays import profile_figure
from ..pipeline import Analysis
from .accuracy import add_course, only_infers
from .chance import add_chance
from .document import Section
from .inference import add_anova


def add_item_tests(
    section: Section, analysis: Analysis, phases: Sequence[str], stem: str, where: str
) -> None:
    """Accuracy where items have right answers, and shares of responses where some lack them."""
    dataset, design, trials = analysis.dataset, analysis.dataset.design, analysis.trials
    names = [*design.analysis.transfer_by, *(["context"] if len(design.contexts) > 1 else [])]
    kept = trials.among(phases) & (trials.frame["asked"] == CATEGORY)
    by = {name: trials.fact(name) for name in names}
    # Where context has a test of its own, these many uncorrected terms must not speak for it.
    has_own_test = "context_effect" in analysis.context_effects

    def add(name: str, response: str, scores: Scores, *, is_shown: bool) -> None:
        if scores.values.empty:
            return
        what = f"the share of {response} responses {where}" if response else f"accuracy {where}"
        if is_shown:
            y_label = f"P({response})" if response else "Proportion correct"
            section.blocks += filter(
                None, [profile_figure(f"{name}_profile", what, y_label, dataset, scores)]
            )
        add_anova(
            section,
            name,
            what,
            dataset,
            *scores,
            is_folded=not is_shown,
            about=lambda term: not (has_own_test and (response or "context" in term)),
        )

    accuracy_leads = bool(trials.accuracy[kept].notna().all()) or _mixes_answers(trials, kept, by)
    if by:
        add(
            f"{stem}_accuracy",
            "",
            trials.scores(trials.accuracy, kept, by),
            is_shown=accuracy_leads,
        )
    for place, (name, labels) in enumerate(informative(design.analysis.recode, design).items(), 1):
        add(
            f"{stem}_recoded_{place}",
            name,
            trials.scores(trials.share_of(labels), kept, by),
            is_shown=True,
        )
    for place in mapped_labels(design):
        shares = trials.scores(trials.share_of([design.labels[place]]), kept, by)
        is_shown = not (accuracy_leads or design.analysis.recode)
        add(f"{stem}_{place + 1}", design.labels[place], shares, is_shown=is_shown)


def _mixes_answers(
    trials: TrialTable, kept: "pd.Series[bool]", by: Mapping[str, "pd.Series[str]"]
) -> bool:
    """Whether a kind of item, such as "new", comes from several categories. If none does, a
    label's share says all that accuracy would."""
    scored = kept & trials.accuracy.notna()
    keys = [trials.frame["run"][scored], *(each[scored] for each in by.values())]
    return bool(
        by and (trials.frame["answer"][scored].groupby(keys, observed=True).nunique() > 1).any()
    )


def inference_section(analysis: Analysis) -> Section:
    section, dataset, trials = Section("Inference"), analysis.dataset, analysis.trials
    names = {
        each.phase.name for each in dataset.design.versions() if "inference" in each.phase.kinds
    }
    inferred = trials.frame["asked"].str.startswith("feature: ") if names else None
    for place, phase in enumerate(dataset.design.phases, 1):
        if inferred is None or phase.name not in names or phase.practice:
            continue
        if phase.feedback and only_infers(phase):
            add_course(section, analysis, phase, place)
        kept, what = (
            trials.among([phase.name]) & inferred,
            f"the accuracy of inferences in {phase.name}",
        )
        by = (
            {}
            if phase.feedback
            else {name: trials.fact(name) for name in dataset.design.analysis.transfer_by}
        )
        if kept.any():
            add_anova(
                section,
                f"inference_{place}",
                what,
                dataset,
                *trials.scores(trials.accuracy, kept, by),
            )
            by_feature = trials.scores(trials.accuracy, kept, {"asked": trials.fact("asked")})
            add_anova(
                section,
                f"inference_{place}_features",
                f"{what}, by hidden feature",
                dataset,
                *by_feature,
                is_folded=True,
            )
    add_chance(
        section,
        analysis,
        "inference_chance",
        [p for p in dataset.design.main_phases if only_infers(p)],
    )
    return section
