"""`sortal power`: power against sample size by simulation, and each condition's difficulty."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr
from scipy.stats import binomtest

from ..modeling.setups import Setup, check_model_tables, set_up
from ..modeling.tasks import Task
from ..modeling.workers import Workers
from ..stimuli.checks import checked_appearance
from ..stimuli.sequence import plan_trials
from ..study.design import Design, Phase, condition_name
from ..study.errors import SortalError, choose_from, listed
from ..study.folder import Folder, Study
from ..study.roster import roster_to_analyse
from ..study.seeds import derive_seed, random_stream
from ..study.tables import spelling_key
from .efficiency import default_observer, person_ttc, ttc_task
from .statistics.cells import Cells, Floats, arrange
from .statistics.factorial import ALPHA, all_effects
from .statistics.survival import censored_cells, likelihood_ratios

_SEQUENCES = 40
_BATCH = 250


@dataclass(frozen=True)
class Power:
    power: pd.DataFrame
    difficulty: pd.DataFrame
    assumed: pd.DataFrame
    report: Path = Path()


@dataclass(frozen=True)
class Population:
    """Each cell's normal distribution: of a score or, if there is a `phase`, of log ttc."""

    factors: dict[str, list[str]]
    means: list[float]
    spreads: list[float]
    phase: Phase | None
    model_ttcs: list[list[int]]


def power(
    folder: Folder,
    *,
    cells: Mapping[str, tuple[float, float]] | None = None,
    pilot: Folder | bool = False,
    measure: str = "ttc",
    sizes: Sequence[int] = (8, 12, 16, 24, 32, 48, 64),
    simulations: int = 1000,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Power:
    """`cells` gives each condition's (mean, sd), as in {"relational,family": (300, 150)}. `pilot`
    takes them from a study's data instead; True means this study's pilot sessions. `sizes` are
    people per cell. With neither, only the conditions' difficulty is given."""
    from .reporting.power_sheet import save_power_sheet

    study = Study(folder)
    design = study.design
    seed = design.seed if seed is None else seed
    phase = next((each for each in design.phases if each.criterion), None)
    _check(design, phase, measure, sizes, simulations, bool(cells), bool(pilot))
    if design.runnable:
        checked_appearance(study)
    elif phase:
        roster = roster_to_analyse(study)
        phase = phase.model_copy(update={"max_trials": roster.cap(roster.runs[0], phase.name)})
    moments = _stated(design, cells, measure) if cells else None
    if pilot:
        moments = _estimated(
            design, Study(folder, pilot=True) if pilot is True else Study(pilot), measure
        )
    with Workers(jobs, scheduler, study.results_folder / "cache") as workers:
        observer = set_up(design, [design.analysis.observer or default_observer(design)])[0]
        model_ttcs = (
            observer_ttcs(design, observer, phase, workers) if phase and design.runnable else []
        )
        found = Power(
            pd.DataFrame(), _difficulty(design, observer, phase, model_ttcs), pd.DataFrame()
        )
        if moments:
            factors = {
                name: list(levels) for name, levels in design.factors.items() if len(levels) > 1
            }
            learnable = all(None not in each for each in model_ttcs)
            known = [[ttc for ttc in each if ttc] for each in model_ttcs if learnable]
            population = Population(factors, *moments, phase if measure == "ttc" else None, known)
            table = _simulate(population, sorted(set(sizes)), simulations, seed, workers)
            found = replace(found, power=table, assumed=_described(design, population))
        return replace(found, report=save_power_sheet(study, found, simulations, workers))


def _check(
    design: Design,
    phase: Phase | None,
    measure: str,
    sizes: Sequence[int],
    simulations: int,
    stated: bool,
    pilot: bool,
) -> None:
    check_model_tables(design)
    if measure not in ("ttc", "normal"):
        raise SortalError(
            f"There is no measure '{measure}'. {choose_from(measure, ['ttc', 'normal'])}"
        )
    if stated and pilot:
        raise SortalError("Cells can be stated or taken from pilot data, not both. Choose one.")
    if not sizes or min(sizes) < 2 or max(sizes) > 10_000 or simulations < 20:
        raise SortalError("Ask for 2 to 10,000 people in each cell, and 20 or more simulations.")
    if ".py" in (design.analysis.observer or ""):
        raise SortalError("study.toml, analysis.observer: only a built-in model can be named here.")
    if measure == "ttc" and phase is None:
        raise SortalError(
            "The design has no criterion, so no trials to criterion. Add one, or use --measure normal."
        )
    if (stated or pilot) and (len(design.conditions) < 2 or design.problem):
        raise SortalError(
            "Power is computed for between-subjects factors. The design needs one, and no others."
        )
    if not (stated or pilot or (design.runnable and phase)):
        raise SortalError(
            "There is nothing to compute. State the cells with --cell, or name pilot data with --from."
        )


def _stated(
    design: Design, cells: Mapping[str, tuple[float, float]], measure: str
) -> tuple[list[float], list[float]]:
    names = [",".join(condition.values()) for condition in design.conditions]
    given = {
        spelling_key(",".join(part.strip() for part in name.split(","))): each
        for name, each in cells.items()
    }
    if set(given) != set(map(spelling_key, names)):
        raise SortalError(
            f"Give each of these cells once, as --cell LEVELS=MEAN,SD: {'; '.join(names)}. Given: {'; '.join(cells)}."
        )
    means, spreads = np.array([given[spelling_key(name)] for name in names], dtype=float).T
    if (
        not np.isfinite([means, spreads]).all()
        or spreads.min() <= 0
        or (measure == "ttc" and means.min() <= 0)
    ):
        raise SortalError(
            "Standard deviations, and mean trials to criterion, must be above 0. Correct --cell."
        )
    if measure == "ttc":  # the lognormal that has this mean and standard deviation
        variances = np.log1p((spreads / means) ** 2)
        means, spreads = np.log(means) - variances / 2, np.sqrt(variances)
    return means.tolist(), spreads.tolist()


def _estimated(design: Design, pilot: Study, measure: str) -> tuple[list[float], list[float]]:
    """By censored regression, so that the pilot's non-learners do not shrink its means."""
    roster = roster_to_analyse(pilot)
    phase = next((each for each in pilot.design.phases if each.criterion), None)
    if measure != "ttc" or phase is None or pilot.design.factors != design.factors:
        raise SortalError(
            f"Pilot data give trials to criterion, so {pilot.folder} needs a criterion and the same factors: {listed(design.factors)}."
        )
    rows = [
        run.condition
        | person_ttc(run, run.design.phase(phase.name), roster.cap(run, phase.name), sliding=False)
        for run in roster.runs
        if run.scores(phase.name)
    ]
    table = pd.DataFrame(row | {"ttc": row.get("censored_at") or row["ttc"]} for row in rows)
    factors = [name for name, levels in design.factors.items() if len(levels) > 1]
    table = table.assign(
        **{name: pd.Categorical(table[name], design.factors[name]) for name in factors}
    )
    try:
        arranged = arrange(table, "ttc", factors)
        if len(arranged.counts) < len(design.conditions):
            raise SortalError("A condition has nobody in it.")
        medians, scale = censored_cells(arranged, ~table["censored"].to_numpy(dtype=bool))
    except SortalError as reason:
        raise SortalError(
            f"The pilot data in {pilot.root} are too few to plan from. {reason}"
        ) from None
    # Simulated times are rounded up to a block's end, as these already are.
    return np.log(medians["median"] - (phase.block or 0) / 2).tolist(), [scale] * len(medians)


def observer_ttcs(
    design: Design, observer: Setup, phase: Phase, workers: Workers, count: int = _SEQUENCES
) -> list[list[int | None]]:
    """The model's ttc on planned sequences, by condition."""
    through = design.phases[: [each.name for each in design.phases].index(phase.name) + 1]
    shortened = design.model_copy(update={"phases": through})
    tasks = [
        Task(_planned_ttc, shortened, observer, place, number)
        for place in range(len(design.conditions))
        for number in range(count)
    ]
    found = [outcome.required() for outcome in workers.run(tasks, "Running the observer")]
    return [found[first : first + count] for first in range(0, len(found), count)]


def _planned_ttc(design: Design, observer: Setup, place: int, number: int) -> int | None:
    diagnostics = design.chips.diagnostic if design.chips else (None,)
    seed = derive_seed(design.seed, "planning", place, number)
    plan = plan_trials(
        design, design.conditions[place], diagnostics[number % len(diagnostics)], seed
    )
    return ttc_task(observer, design, plan, design.phases[-1]).call()


def _difficulty(
    design: Design, observer: Setup, phase: Phase | None, ttcs: list[list[int | None]]
) -> pd.DataFrame:
    rows = []
    for condition, found in zip(design.conditions, ttcs, strict=False):
        assert phase is not None and phase.max_trials is not None
        scores = np.array([ttc or phase.max_trials + 1 for ttc in found])
        rows.append(
            {
                "condition": condition_name(condition),
                "model": observer.name,
                "sequences": len(found),
                "mean_ttc": scores.mean(),
            }
            | {
                "sd": scores.std(ddof=1),
                "fewest": int(scores.min()),
                "most": int(scores.max()),
                "not_learnt": found.count(None),
            }
        )
    return pd.DataFrame(rows)


def _described(design: Design, population: Population) -> pd.DataFrame:
    means, spreads = np.array(population.means), np.array(population.spreads)
    table = {"condition": [condition_name(each) for each in design.conditions]}
    if population.phase is None:
        return pd.DataFrame({**table, "mean": means, "sd": spreads})
    mean = np.exp(means + spreads**2 / 2)
    beyond = ndtr((means - math.log(population.phase.max_trials or 1)) / spreads)
    return pd.DataFrame(
        {
            **table,
            "mean": mean,
            "sd": mean * np.sqrt(np.expm1(spreads**2)),
            "share_beyond_the_cap": beyond,
        }
    )


def count_rejections(
    population: Population, size: int, count: int, seed: int
) -> dict[str, dict[str, int]]:
    """By analysis and effect. A study that cannot be tested counts as rejecting nothing."""
    rng, phase = random_stream(seed), population.phase
    group = np.repeat(np.arange(len(population.means)), size)
    tallies: dict[str, Counter[str]] = {}

    def cells_of(scores: Floats) -> Cells:
        return Cells(population.factors, {}, scores[:, None], group)

    def record(analysis: str, p_values: Mapping[str, float]) -> None:
        tallies.setdefault(analysis, Counter()).update(
            {name: int(p < ALPHA) for name, p in p_values.items()}
        )

    def record_anova(what: str, scores: Floats) -> None:
        record(
            f"ANOVA of {what}",
            {name: each.p(corrected=False) for name, each in all_effects(cells_of(scores)).items()},
        )

    for _ in range(count):
        drawn = rng.normal(np.take(population.means, group), np.take(population.spreads, group))
        if phase is None:
            record_anova("the score", drawn)
            continue
        assert phase.block and phase.criterion and phase.max_trials
        ttc = np.maximum(np.ceil(np.exp(drawn) / phase.block), phase.criterion.streak) * phase.block
        reached = ttc <= phase.max_trials
        scored = np.where(reached, ttc, phase.max_trials + 1)
        record_anova("ttc", scored)
        if population.model_ttcs:
            model = np.concatenate([rng.choice(each, size) for each in population.model_ttcs])
            record_anova("log efficiency", np.log(model / scored))
        with suppress(SortalError):
            tests = likelihood_ratios(cells_of(np.minimum(ttc, phase.max_trials)), reached)
            record(
                "Censored regression", {name: float(chdtrc(*test)) for name, test in tests.items()}
            )
    return {analysis: dict(tally) for analysis, tally in tallies.items()}


def _simulate(
    population: Population, sizes: Sequence[int], simulations: int, seed: int, workers: Workers
) -> pd.DataFrame:
    batches = [(size, first) for size in sizes for first in range(0, simulations, _BATCH)]
    tasks = [
        Task(
            count_rejections,
            population,
            size,
            min(_BATCH, simulations - first),
            derive_seed(seed, "power", size, first),
        )
        for size, first in batches
    ]
    totals: Counter[tuple[str, str, int]] = Counter()
    for (size, _), outcome in zip(batches, workers.run(tasks, "Simulating studies"), strict=True):
        for analysis, tally in outcome.required().items():
            totals.update({(analysis, effect, size): count for effect, count in tally.items()})
    tests = dict.fromkeys(key[:2] for key in totals)
    rows = []
    for (analysis, effect), size in itertools.product(tests, sizes):
        count = totals[analysis, effect, size]
        low, high = binomtest(count, simulations).proportion_ci(method="wilson")
        rows.append(
            {
                "analysis": analysis,
                "effect": effect,
                "per_cell": size,
                "total": size * len(population.means),
            }
            | {"power": count / simulations, "low": low, "high": high}
        )
    return pd.DataFrame(rows)
