"""The report's methods, written from the design that the sessions ran with."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from ...experiment.trial_kinds.base import kinds_of
from ...stimuli.appearance import Appearance
from ...stimuli.checks import checked_images
from ...stimuli.generators.base import generator_of
from ...stimuli.looks.base import look_of
from ...study.design.checks import DesignError
from ...study.design.criterion import passing_score
from ...study.design.items import items_for
from ...study.design.schema import Design, Phase
from ...study.errors import SortalError, counted, series
from ..pipeline import Analysis
from .document import Section, Text, warning
from .pictures import examples


def methods_section(analysis: Analysis, folder: Path) -> Section:
    sessions = analysis.dataset.sessions
    versions = Counter(
        session.design.model_dump_json(exclude={"analysis", "models", "exclude"})
        for session in sessions
    )
    usual, count = versions.most_common(1)[0]
    design = Design.model_validate_json(usual)
    section = Section("Method")
    if count < len(sessions):
        section.blocks.append(
            warning(f"This describes the design as {count} of the {len(sessions)} sessions ran it.")
        )
    section.blocks += [
        Text(" ".join(_design(analysis, design))),
        Text(" ".join(_stimuli(design, folder))),
    ]
    if design.runnable:
        try:
            checked_images(design, folder)
            section.blocks += examples(design, Appearance(design, folder))
        except (SortalError, DesignError):
            section.blocks.append(
                warning(
                    "The stimuli cannot be pictured, since an image file is missing or unreadable."
                )
            )
    section.blocks += [
        Text(" ".join(_procedure(analysis, design))),
        Text(" ".join(_analysis(analysis))),
    ]
    return section


def _design(analysis: Analysis, design: Design) -> Iterator[str]:
    sessions = analysis.dataset.sessions
    who = "simulated participant" if analysis.dataset.simulated else "participant"
    yield f"Design. The analysis covers {counted(len(sessions), who)}."
    if models := sorted(
        {str(s.record.origin["model"]) for s in sessions if "model" in s.record.origin}
    ):
        yield (
            f"Their responses were drawn from {series(models)}; each session's record has its "
            "parameters."
        )
    for name, levels in design.factors.items():
        yield (
            f"The factor {name} ({series(levels, 'or')}) varied "
            f"{'within' if name == design.problem else 'between'} participants."
        )
    if not design.runnable:
        yield (
            "The trials were collected with other software and imported, so their presentation "
            "is not described here."
        )
        return
    if len(design.conditions) > 1:
        yield "Conditions were assigned in randomly permuted blocks."
    names = {
        "keys": "the response keys",
        "labels": "the category names",
        "colours": "the context colours",
    }
    balanced = [
        names[name] for name in design.counterbalance if name != "colours" or design.contexts
    ]
    generator = generator_of(design)
    if len(set(generator.variants)) > 1:
        balanced.append(generator.what_varies)
    if balanced:
        yield f"Within each condition, counterbalancing covered {series(balanced)}."


def _stimuli(design: Design, folder: Path) -> Iterator[str]:
    dimensions = [
        f"{name} ({counted(len(dimension.values), 'value') if dimension.values else 'continuous'})"
        for name, dimension in design.dimensions.items()
    ]
    yield (
        f"Stimuli. Items belonged to the categories {series(design.labels)}, and varied on "
        f"{series(dimensions)}."
    )
    if design.stimulus:
        display = design.display
        size = (
            f"{display.size:g} degrees"
            if display.units == "degrees"
            else f"{display.size:g} of the screen's height"
        )
        yield f"Each was {look_of(design, folder).description}, drawn within a square of {size}."
    if design.contexts:
        shown = ", shown as the background colour" if design.runnable else ""
        yield (f"Each appeared in a context ({series(design.contexts, 'or')}){shown}.")
    if design.runnable:
        yield from filter(None, [generator_of(design).method()])


def _procedure(analysis: Analysis, design: Design) -> Iterator[str]:
    yield "Procedure."
    if design.runnable:
        phases_with: dict[str, list[str]] = {}
        for name, kind in kinds_of(design).items():
            phases_with.setdefault(kind.method(design), []).append(name)
        for text, names in phases_with.items():
            yield (
                f"In {series(names)}, a trial had {text}."
                if len(phases_with) > 1
                else f"A trial had {text}."
            )
        shares = "in fixed proportions" if _repeats(design) else "equally often"
        yield f"Each block showed the items {shares}, in random order."
    for phase in design.phases:
        runs = [run for run in analysis.dataset.runs if run.scores(phase.name)]
        if runs:
            yield _phase(
                phase,
                analysis.dataset.cap(runs[0], phase.name)
                if not design.runnable
                else phase.max_trials or 0,
            )
    if any(run.is_interleaved for run in analysis.dataset.runs):
        yield (
            "Trials with and without feedback were interleaved; blocks and the criterion count "
            "only the former."
        )
    displays = [session.record.display for session in analysis.dataset.sessions]
    if versions := sorted(
        {str(display["psychopy"]) for display in displays if "psychopy" in display}
    ):
        yield f"Sessions ran in PsychoPy {series(versions)}."


def _repeats(design: Design) -> bool:
    """Whether some items are listed more often than others."""
    for phase, condition in product(design.phases, design.conditions) if design.items else ():
        items = items_for(design, phase, condition)
        counts = Counter((*item.features.values(), item.context) for item in items)
        if len(set(counts.values())) > 1:
            return True
    return False


def _phase(phase: Phase, cap: int) -> str:
    text = (
        f"The {phase.name} phase, {'with' if phase.feedback else 'without'} feedback, had up to "
        f"{counted(cap, 'trial')}"
    )
    if phase.criterion is None or phase.block is None:
        return text + "."
    needed, streak = passing_score(phase.criterion.accuracy, phase.block), phase.criterion.streak
    blocks = "one block" if streak == 1 else f"{streak} consecutive blocks"
    return f"{text}; the criterion was {needed} of {phase.block} correct in {blocks}."


def _analysis(analysis: Analysis) -> Iterator[str]:
    design, plan = analysis.dataset.design, analysis.plan
    yield "Analysis. A missed response was scored as wrong and left out of likelihoods."
    if analysis.efficiency:
        window = (
            "on a sliding window" if design.analysis.ttc == "sliding" else "at the ends of blocks"
        )
        yield (
            f"Trials to criterion were counted {window}. In ANOVAs a non-learner scored the cap "
            "plus one, and anyone who stopped early was left out."
        )
    if observer := plan.observer:
        measures = "trials to criterion and errors" if analysis.efficiency else "errors"
        seeds = ", as its median over five seeds" if observer.is_sampled else ""
        yield (
            f"Efficiency (Kittur, Holyoak & Hummel, 2006) compared each participant's {measures} "
            f"with those of the model {observer.name}, answering with the most probable label on "
            f"their own sequence{seeds}."
        )
    if setup := plan.transfer_model:
        values = setup.values
        fixed = [
            f"{name} = {values[name]:g}"
            for name in ("alpha", "coupling", "clusters", "beta", "lambda", "crossover")
            if name in values
        ]
        yield (
            f"Transfer was predicted by {setup.name} (Navarro, 2010; {', '.join(fixed)}) from the "
            "distinct training items, by collapsed Gibbs sampling: "
            f"{counted(values['chains'], 'chain')} of {values['samples']:,} samples, at a lag of "
            f"{values['lag']}, after {values['burn_in']:,} sweeps."
        )
    described = [
        (
            f"{each.name} ({'' if each.inference == 'exact' else each.inference + '; '}free: "
            f"{', '.join(p.name for p in each.free) or 'none'})"
        )
        for each in plan.setups
    ]
    yield (
        "Each participant was fitted by maximum likelihood, from at least "
        f"{counted(plan.options.starts, 'start')}, with {series(described)}."
    )
    if analysis.populations or analysis.gamma_population:
        which = "Each model" if analysis.populations else "To compare conditions on γ, context-rmc"
        yield (
            f"{which} was also fitted hierarchically, by adaptive importance sampling. The probit "
            "of each parameter's place within its bounds was normal over people, with priors of "
            "N(0, 1) on its mean, N(0, 1) on a difference between two levels, and N(log 0.5, "
            "0.6) on its log SD."
        )
    yield (
        "Any ANOVA used Type III sums of squares, with the Greenhouse-Geisser correction for "
        "within-participant effects, and α = .05."
    )
