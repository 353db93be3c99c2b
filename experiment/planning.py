"""A participant's planned trials, and checking that a design can give them."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..stimuli.generators.base import Random, generator_of
from ..stimuli.ordering import in_order, why_unorderable
from ..study.design.agenda import Stretch, agenda_of
from ..study.design.logged import POSITION, VISIT, gap_column, planned_facts
from ..study.design.mistakes import DesignError
from ..study.design.phases import Phase
from ..study.design.schema import Design, Version
from ..study.design.values import Condition, applies, condition_name
from ..study.errors import SortalError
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
        trial for each in phases for trial in _trials_of(design, each, condition, variant, seed)
    ]


def _trials_of(
    design: Design, phase: Phase, condition: Condition, variant: int | None, seed: int
) -> Iterator[Trial]:
    kinds, role = kinds_of(phase), PRACTICE if phase.practice else ""
    rng = random_stream(seed, "procedure", phase.name)
    for block, item in in_order(generator_of(design, phase), phase, condition, variant, seed):
        asked, answer, taught, decided = in_block(kinds, block).procedure(item, design, phase, rng)
        shown = (
            item.features,
            item.context,
            item.label,
            item.tags | {**decided} if decided else item.tags,
        )
        yield Trial(phase.name, block, *shown, asked, answer, taught, role)


def plan_session(
    design: Design, group: Condition, assignment: Assignment, seed: int
) -> list[Trial]:
    if design.session_format == 1:
        return plan_trials(design, group, assignment.diagnostic, seed)
    appearance, blank = Appearance(design, Path(), assignment), dict.fromkeys(tags_of(design), "")
    plan, logged = [], planned_facts(design)
    for stretch in agenda_of(design, group, assignment.problems):
        phase, problem = stretch.phase, stretch.problem
        own_seed = derive_seed(seed, "problem", *problem.values()) if problem else seed
        trials = list(_trials_of(design, phase, group | problem, assignment.diagnostic, own_seed))
        rng = random_stream(own_seed, "presentation", phase.name)
        jitters = design.timing_of(phase).jitters
        for trial in with_catches(trials, design, phase, rng):
            facts = {gap_column(gap): f"{rng.uniform(*ends):.3f}" for gap, ends in jitters.items()}
            facts |= _facts_of(trial, stretch, appearance, rng)
            kept = {name: fact for name, fact in facts.items() if name in logged}
            plan.append(replace(trial, tags=blank | kept | trial.tags))
    return plan


def _facts_of(
    trial: Trial, stretch: Stretch, appearance: Appearance, rng: Random
) -> dict[str, str]:
    facts = {POSITION: str(stretch.position), VISIT: str(stretch.visit)} | stretch.problem
    if trial.role == CATCH:
        return facts
    return facts | appearance.decided(trial.features, facts, trial.phase, rng)


def checked_appearance(design: Design, folder: Path) -> Appearance:
    """Refuses a design whose items cannot be made, drawn or presented."""
    path = folder / "study.toml"
    if not design.runnable:
        raise SortalError(
            f"{path} describes imported data, and has no stimuli to show. Start a study that can "
            "be run with `sortal new`."
        )
    try:
        appearance = Appearance(design, folder)
        generator_of(design).check(appearance)
        for version in design.versions():
            _check_trials(design, version)
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None
    return appearance


def _check_trials(design: Design, version: Version) -> None:
    phase, conditions, place = version
    kinds, generator = kinds_of(phase, f"{place}.trial"), generator_of(design, phase)
    read = [
        page for page in phase.instructions if any(applies(page.only, each) for each in conditions)
    ]
    for kind in kinds:
        if objection := kind.objection(
            design, phase.model_copy(update={"instructions": tuple(read)})
        ):
            raise DesignError(f"{place}.trial" if phase.trial else place, objection)
    for condition in conditions if phase.later_settings() else ():
        rng, whose = random_stream(0), condition_name(condition)
        block = next(generator.blocks(phase, condition, generator.variants[0], 0, rng))
        if objection := why_unorderable(block, phase):
            setting = "max_run" if phase.max_run else "order"
            raise DesignError(f"{place}.{setting}", f"for {whose}, {objection}")
        for kind, item in itertools.product(kinds, block):
            if objection := kind.objection_to(item, design, phase):
                raise DesignError(f"{place}.trial", objection)
