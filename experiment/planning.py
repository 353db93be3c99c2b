"""A participant's planned trials."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.generators.base import generator_of
from ..stimuli.ordering import in_order
from ..study.design.agenda import agenda_of
from ..study.design.logged import POSITION, VISIT, gap_column, planned_tags
from ..study.design.phases import Phase
from ..study.design.schema import Design
from ..study.design.values import Condition
from ..study.seeds import derive_seed, random_stream
from ..study.storage.columns import tags_of
from ..study.storage.record import Assignment
from ..study.trial import CATCH, PRACTICE, Trial
from .catch import with_catches
from .trial_kinds.base import in_block, kinds_of


def plan_trials(
    design: Design, condition: Condition, variant: int | None, seed: int
) -> list[Trial]:
    """What one condition shows and asks, without catch trials or any one person's layout."""
    phases = design.phases_in(condition)
    return [
        trial for phase in phases for trial in _trials_of(design, phase, condition, variant, seed)
    ]


def _trials_of(
    design: Design, phase: Phase, condition: Condition, variant: int | None, seed: int
) -> Iterator[Trial]:
    kinds, role = kinds_of(phase), PRACTICE if phase.practice else ""
    rng = random_stream(seed, "procedure", phase.name)
    for block, item in in_order(generator_of(design, phase), phase, condition, variant, seed):
        asked, answer, taught, decided = in_block(kinds, block).procedure(item, design, phase, rng)
        tags = item.tags | {**decided} if decided else item.tags
        shown = item.features, item.context, item.label, tags
        yield Trial(phase.name, block, *shown, asked, answer, taught, role)


def plan_session(
    design: Design, group: Condition, assignment: Assignment, seed: int
) -> list[Trial]:
    """Every trial that one person could be shown, with catch trials, jitter and layout."""
    if design.session_format == 1:
        return plan_trials(design, group, assignment.diagnostic, seed)
    appearance, blank = Appearance(design, Path(), assignment), dict.fromkeys(tags_of(design), "")
    plan, logged = [], planned_tags(design)
    for scheduled in agenda_of(design, group, assignment.problems):
        phase, problem = scheduled.phase, scheduled.problem
        problem_seed = derive_seed(seed, "problem", *problem.values()) if problem else seed
        trials = list(
            _trials_of(design, phase, group | problem, assignment.diagnostic, problem_seed)
        )
        rng = random_stream(problem_seed, "presentation", phase.name)
        jitters = design.timing_of(phase).jitters
        for trial in with_catches(trials, design, phase, rng):
            facts = {gap_column(gap): f"{rng.uniform(*ends):.3f}" for gap, ends in jitters.items()}
            placed = {POSITION: str(scheduled.position), VISIT: str(scheduled.visit)} | problem
            facts |= placed
            if trial.role != CATCH:
                facts |= appearance.decided(trial.features, placed, trial.phase, rng)
            kept = {name: fact for name, fact in facts.items() if name in logged}
            plan.append(replace(trial, tags=blank | kept | trial.tags))
    return plan
