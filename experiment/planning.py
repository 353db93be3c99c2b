"""A participant's planned trials."""

from collections.abc import Sequence
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.generators.base import generator_of
from ..stimuli.ordering import blocks_in_order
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
from .other_items import other_item_cells
from .second_tasks.base import second_task_of
from .trial_kinds.base import Block, in_block, kinds_of


def plan_trials(
    design: Design, condition: Condition, variant: int | None, seed: int
) -> list[Trial]:
    """What one condition shows and asks, without catch trials or any one person's layout."""
    phases = design.phases_in(condition)
    plan: list[Trial] = []
    for phase in phases:
        plan += _trials_of(design, phase, condition, variant, seed, earlier=[*plan])
    return plan


def _trials_of(
    design: Design,
    phase: Phase,
    condition: Condition,
    variant: int | None,
    seed: int,
    earlier: Sequence[Trial],
) -> list[Trial]:
    kinds, second_task = kinds_of(phase), second_task_of(phase)
    rng, trials = random_stream(seed, "procedure", phase.name), list[Trial]()
    blocks = blocks_in_order(generator_of(design, phase), phase, condition, variant, seed)
    for number, items in enumerate(blocks, 1):
        block = Block(items, number, design, phase, earlier, rng, seed)
        procedures = list(in_block(kinds, number).procedures(block))
        seconds = second_task.planned_cells(block) if second_task else [{}] * len(items)
        for item, procedure, second in zip(items, procedures, seconds, strict=True):
            added = {**procedure.tags, **other_item_cells(design, procedure.others), **second}
            shown = (
                item.features,
                item.context,
                item.label,
                item.tags | added if added else item.tags,
            )
            role = PRACTICE if phase.practice else ""
            trials.append(Trial(phase.name, number, *shown, *procedure[:3], role))
        if len(trials) >= (phase.max_trials or 0):
            break
    return trials[: phase.max_trials]


def plan_session(
    design: Design, group: Condition, assignment: Assignment, seed: int
) -> list[Trial]:
    """Every trial that one person could be shown, with catch trials, jitter and layout."""
    if design.session_format == 1:
        return plan_trials(design, group, assignment.diagnostic, seed)
    appearance, blank = Appearance(design, Path(), assignment), dict.fromkeys(tags_of(design), "")
    plan, logged = [], planned_tags(design)
    of_problems: dict[int, list[Trial]] = {}
    for scheduled in agenda_of(design, group, assignment.problems):
        phase, problem = scheduled.phase, scheduled.problem
        problem_seed = derive_seed(seed, "problem", *problem.values()) if problem else seed
        earlier = of_problems.setdefault(scheduled.position, [])
        trials = _trials_of(
            design, phase, group | problem, assignment.diagnostic, problem_seed, [*earlier]
        )
        earlier += trials
        rng = random_stream(problem_seed, "presentation", phase.name)
        jitters = design.timing_of(phase).jitters
        for trial in with_catches(trials, design, phase, rng):
            facts = {gap_column(gap): f"{rng.uniform(*ends):.3f}" for gap, ends in jitters.items()}
            placed = {POSITION: str(scheduled.position), VISIT: str(scheduled.visit)} | problem
            facts |= placed
            if trial.role != CATCH:
                facts |= appearance.decided(trial.features, placed, trial.phase, rng)
            kept = {name: fact for name, fact in facts.items() if name in logged}
            plan.append(trial._replace(tags=blank | kept | trial.tags))
    return plan
