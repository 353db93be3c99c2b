"""Which population each declared test is simulated from, or what the user must give for it."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...study.design.analyses import DeclaredTest
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import Condition, applies
from ...study.errors import SortalError, series
from ...study.trial import OLD
from ..statistics.cells import Levels, combinations
from ..topics.declared.tables import declared_tests
from .assumed_cells import StatedCells, cell_names, stated_moments
from .difficulty import criterion_phase
from .simulated_power import AssumedCells, SimulatedTest

DECLARED_TEST = "Declared test"  # with its number, this opens a row's `analysis`
_OF_A_TEST = re.compile(r"\s*test\s*(\d+)\s*(?::(.*))?", re.IGNORECASE)
_SHARES = ("accuracy", "response")
_MOST_NAMED = 8  # cells in a message


@dataclass
class PowerPlan:
    """The populations to simulate, by the prefix of their cells' names. That of the conditions has
    none. `notes` say what is taken for granted, and `gaps` which tests are not covered."""

    populations: dict[str, AssumedCells] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


def split_cells(design: Design, cells: StatedCells) -> tuple[StatedCells, dict[int, StatedCells]]:
    """The cells of the conditions, and those given as `test2:LEVELS`, by the test's number."""
    conditions, n_tests = cell_names(design.conditions), len(declared_tests(design))
    general, by_test = {}, dict[int, dict[str, tuple[float, float]]]()
    for name, moments in cells.items():
        if name in conditions or not (match := _OF_A_TEST.fullmatch(name)):
            general[name] = moments
        elif 1 <= int(match[1]) <= n_tests:
            by_test.setdefault(int(match[1]), {})[match[2] or ""] = moments
        else:
            raise SortalError(
                f"The cell '{name}' is for a test that is not declared: study.toml has "
                f"{n_tests or 'none'}. Correct --cell."
            )
    return general, dict(by_test)


def power_plan(
    design: Design,
    general: AssumedCells | None,
    by_test: Mapping[int, StatedCells],
    *,
    is_stated: bool,
    correlation: float,
    phase: Phase | None,
) -> PowerPlan:
    """`general` is the population of the conditions, and `phase` the first with a criterion."""
    plan, tests = PowerPlan(), declared_tests(design)
    # Stated cells may be of any score, but not of two at once.
    scores = {repr(_score_of(design, test)) for n, test in enumerate(tests, 1) if n not in by_test}
    with_general = list[SimulatedTest]()
    for number, test in enumerate(tests, 1):
        name, levels = f"{DECLARED_TEST} {number}", _design_levels(design, test)
        if obstacle := _obstacle(design, test, levels):
            plan.gaps.append(f"{name} has no power estimate. {obstacle}")
            continue
        simulated = _simulated(design, f"{name} ({test.measure})", test)
        if number in by_test:
            population = _population(design, test, number, by_test[number], correlation, phase)
            plan.populations[f"test{number}"] = replace(population, tests=[simulated])
            continue
        is_exact = general is not None and _is_measured(design, test, general)
        can_stand_in = general and is_stated and len(scores) == 1 and _suits(test, general)
        if general is None or _item_factors(design, test) or not (is_exact or can_stand_in):
            plan.gaps.append(f"{name} has no power estimate. {_what_to_give(design, test, number)}")
            continue
        if not is_exact:
            plan.notes.append(f"{name} takes the cells to be scores on its own measure.")
        if levels == general.factors:
            with_general.append(simulated)
        else:
            part = general.among(_conditions(design, test), design.conditions, levels)
            plan.populations[f"test{number}"] = replace(part, tests=[simulated], has_anovas=False)
    if general:
        if not general.factors and not with_general:
            with_general = _one_sample(design, general)
        if general.factors or with_general:
            plan.populations = {"": replace(general, tests=with_general)} | plan.populations
    return plan


def _score_of(design: Design, test: DeclaredTest) -> tuple[object, ...]:
    of_items = {name: levels for name, levels in test.where.items() if name not in design.factors}
    return test.measure, test.response, test.phases, of_items, test.ranges


def _is_measured(design: Design, test: DeclaredTest, general: AssumedCells) -> bool:
    """Whether the test is of the very score that the conditions' cells describe."""
    if test.ranges or not set(test.where) <= set(design.factors):
        return False
    if general.phase:
        measures = ("ttc", "efficiency") if general.model_ttcs else ("ttc",)
        return test.measure in measures and set(test.phases) <= {general.phase.name}
    is_whole = not test.phases or set(test.phases) == {p.name for p in design.main_phases}
    return general.is_accuracy and test.measure == "accuracy" and is_whole


def _suits(test: DeclaredTest, general: AssumedCells) -> bool:
    return not general.phase and (test.measure in _SHARES or not general.is_accuracy)


def _conditions(design: Design, test: DeclaredTest) -> list[Condition]:
    """The conditions that give the test a score."""
    where = {name: levels for name, levels in test.where.items() if name in design.factors}
    phases = [design.phase(name) for name in test.phases] or design.phases
    return [
        condition
        for condition in design.conditions
        if applies(where, condition) and any(applies(phase.only, condition) for phase in phases)
    ]


def _design_levels(design: Design, test: DeclaredTest) -> Levels:
    conditions = _conditions(design, test)
    levels = {name: [*dict.fromkeys(cell[name] for cell in conditions)] for name in design.factors}
    return {name: used for name, used in levels.items() if len(used) > 1}


def _item_factors(design: Design, test: DeclaredTest) -> Levels:
    """What the test compares within a person's trials. Only `versus` settles the levels."""
    return {
        name: [test.contrast[name], test.versus[name]]
        if test.versus and test.versus[name] != test.contrast[name]
        else []
        for name in test.compared
        if name not in design.factors
    }


def _chance(design: Design, test: DeclaredTest) -> float | None:
    if test.response == OLD and OLD not in design.labels:
        return 0.5
    if test.measure == "response":
        return len(design.analysis.recode.get(test.response or "", [""])) / len(design.labels)
    phases = (phase for phase, _, _ in design.versions() if not phase.practice)
    asks_more = any(
        phase.has_new_labels or set(phase.kinds) - {"classification", "observation", "rating"}
        for phase in phases
        if phase.name in (test.phases or [phase.name])
    )
    return None if asks_more else 1 / len(design.labels)


def _obstacle(design: Design, test: DeclaredTest, levels: Levels) -> str:
    """Why no assumptions could give the test a power, if that is so."""
    named = [*test.contrast.items(), *test.versus.items()]
    if (
        len(_conditions(design, test)) != len(combinations(levels))
        or any(name in design.factors and name not in levels for name in test.compared)
        or any(name in levels and level not in levels[name] for name, level in named)
    ):
        return "Its `where` or `phases` leave out conditions that it needs. Correct the test."
    if test.against == "chance" and _chance(design, test) is None:
        return "Chance depends on which features are inferred. Give `against` as a number."
    return ""


def _simulated(design: Design, analysis: str, test: DeclaredTest) -> SimulatedTest:
    value = _chance(design, test) if test.against == "chance" else float(test.against or 0)
    return SimulatedTest(analysis, test, value or 0)


def _one_sample(design: Design, general: AssumedCells) -> list[SimulatedTest]:
    """With one condition, a report tests accuracy against chance. Another score is set against
    0."""
    test = DeclaredTest(measure="accuracy", against="chance" if general.is_accuracy else 0)
    if general.phase or _obstacle(design, test, {}):
        return []
    return [
        _simulated(design, f"t test of {'accuracy' if general.is_accuracy else 'the score'}", test)
    ]


def _what_to_give(design: Design, test: DeclaredTest, number: int) -> str:
    of_items = _item_factors(design, test)
    open_factors = [name for name, levels in of_items.items() if not levels]
    levels = (
        _design_levels(design, test) | of_items | {name: [name.upper()] for name in open_factors}
    )
    cells = [
        f"test{number}:{','.join(cell.values())}".removesuffix(":")
        for cell in itertools.islice(combinations(levels), _MOST_NAMED + 1)
    ]
    flags = " ".join(f'--cell "{cell}=MEAN,SD"' for cell in cells[:_MOST_NAMED])
    flags += " and so on" * (len(cells) > _MOST_NAMED)
    flags += f", for each {series(open_factors)} that it covers" if open_factors else ""
    score = {
        "ttc": "trials to criterion",
        "rt": "median response time",
        "response": f"share of “{test.response}” responses",
        "efficiency": "log efficiency",
        "error_efficiency": "log error efficiency",
    }.get(test.measure, test.measure.replace("_", " "))
    return f"Give the mean and SD of people's {score} on the trials that it covers: {flags}."


def _population(
    design: Design,
    test: DeclaredTest,
    number: int,
    cells: StatedCells,
    correlation: float,
    phase: Phase | None,
) -> AssumedCells:
    levels, of_items = _design_levels(design, test), _item_factors(design, test)
    given = [[part.strip() for part in name.split(",")] for name in cells]
    for place, (name, known) in enumerate(of_items.items(), len(levels)):
        levels[name] = known or [*dict.fromkeys(cell[place] for cell in given if len(cell) > place)]
    expected = combinations(levels)
    is_short = any(
        len(levels[name]) < 2 or test.contrast.get(name, levels[name][0]) not in levels[name]
        for name in of_items
    )
    if is_short or len(cells) != len(expected):
        raise SortalError(
            f"The cells given for test {number} are not the ones that it needs. "
            f"{_what_to_give(design, test, number)}"
        )
    measure = (
        "accuracy" if test.measure in _SHARES else "ttc" if test.measure == "ttc" else "normal"
    )
    means, sds, _ = stated_moments(expected, cells, measure, f"test{number}:")
    return AssumedCells(
        levels,
        means,
        sds,
        phase=_phase_of(design, test, phase) if measure == "ttc" else None,
        model_ttcs=[],
        sliding=design.analysis.ttc == "sliding",
        within=[name for name in levels if name not in design.between],
        correlation=correlation,
        is_accuracy=measure == "accuracy",
        has_anovas=False,
    )


def _phase_of(design: Design, test: DeclaredTest, first: Phase | None) -> Phase:
    phases = [
        criterion_phase(p for p in design.phases_in(cell) if p.name in (test.phases or [p.name]))
        for cell in _conditions(design, test)
    ]
    phase = shared_phase(phases)
    if phase and first and phase.name == first.name and not phase.max_trials:
        return first  # it has the cap of the imported logs
    if not (phase and phase.max_trials):
        raise SortalError("Power for trials to criterion needs a cap. Give the phase `max_trials`.")
    return phase


def shared_phase(phases: list[Phase | None]) -> Phase | None:
    """The one phase with a criterion that all these conditions have."""
    if len({p and (p.name, p.block, p.max_trials, p.criterion) for p in phases}) > 1:
        raise SortalError(
            "The conditions differ in their criterion or their cap, so power for trials to "
            "criterion is not supported. Use --measure accuracy."
        )
    return phases[0]
