"""`sortal power`: power against sample size by simulation, and each condition's difficulty."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...experiment.planning import checked_appearance
from ...modeling.parallel.workers import Workers
from ...modeling.setups import check_model_tables, set_up
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import condition_name
from ...study.errors import SortalError, choose_from, listed
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ...study.tables.table import spelling_key
from ..measures.difficulty import criterion_phase, difficulty_table, observer_ttcs
from ..measures.efficiency import default_observer, person_ttc
from ..measures.scores import conditions_of, in_design_order
from ..reporting.document import document_files
from ..reporting.power_sheet import power_sections
from ..saving import cache_of, save_results, table_file
from ..statistics.cells import arrange
from ..statistics.simulated_power import AssumedCells, simulate_power
from ..statistics.survival import censored_cells

_MOST_SIMULATIONS = 1_000_000


@dataclass(frozen=True)
class Power:
    power: pd.DataFrame
    difficulty: pd.DataFrame
    assumed: pd.DataFrame
    report: Path = Path()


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
    study = Study(folder)
    design = study.design
    seed = design.seed if seed is None else seed
    phase = criterion_phase(each.phase for each in design.versions())
    _check(design, phase, measure, sizes, simulations, bool(cells), bool(pilot))
    if design.runnable:
        checked_appearance(study.design, study.folder)
    elif phase:
        dataset = load_study(study)
        phase = phase.model_copy(update={"max_trials": dataset.cap(dataset.runs[0], phase.name)})
    moments = _stated(design, cells, measure) if cells else None
    if pilot:
        moments = _estimated(
            design, Study(folder, pilot=True) if pilot is True else Study(pilot), measure
        )
    with Workers(jobs, scheduler, cache_of(study)) as workers:
        observer = set_up(design, [design.analysis.observer or default_observer(design)])[0]
        model_ttcs = observer_ttcs(design, observer, workers) if phase and design.runnable else []
        found = Power(
            pd.DataFrame(), difficulty_table(design, observer, model_ttcs), pd.DataFrame()
        )
        if moments:
            factors = {
                name: list(levels) for name, levels in design.factors.items() if len(levels) > 1
            }
            learnable = all(None not in each for each in model_ttcs)
            known = [[ttc for ttc in each if ttc] for each in model_ttcs if learnable]
            timed, sliding = phase if measure == "ttc" else None, design.analysis.ttc == "sliding"
            population = AssumedCells(factors, *moments, timed, known, sliding)
            table = simulate_power(population, sorted(set(sizes)), simulations, seed, workers)
            found = replace(found, power=table, assumed=_described(design, population))
        results, title = study.results_folder, f"Planning: {design.name}"
        sections = power_sections(found.power, found.assumed, found.difficulty, simulations)
        files = document_files(
            results / "power.html",
            title,
            sections,
            workers,
            simulated=True,
            assets=results / "power",
        )
    files[results / "power.csv"] = table_file(found.power, simulated=True)
    save_results(study, files, assets=results / "power")
    return replace(found, report=results / "power.html")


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
    if not sizes or min(sizes) < 2 or max(sizes) > 10_000:
        raise SortalError(
            "Power cannot be simulated at that size. Ask for 2 to 10,000 in each cell."
        )
    if not 20 <= simulations <= _MOST_SIMULATIONS:
        raise SortalError(
            f"{simulations:,} simulations cannot be run. Ask for 20 to {_MOST_SIMULATIONS:,}."
        )
    if ".py" in (design.analysis.observer or ""):
        raise SortalError("study.toml, analysis.observer: only a built-in model can be named here.")
    if measure == "ttc" and phase is None:
        raise SortalError(
            "The design has no criterion, so no trials to criterion. Add one, or use --measure "
            "normal."
        )
    if (stated or pilot) and (len(design.conditions) < 2 or design.repeated):
        raise SortalError(
            "Power is computed for between-subjects factors. The design needs one, and no others."
        )
    if (stated or pilot) and measure == "ttc":
        rules = (criterion_phase(design.phases_in(each)) for each in design.conditions)
        if (
            len(
                {
                    each and (each.name, each.block, each.max_trials, each.criterion)
                    for each in rules
                }
            )
            > 1
        ):
            raise SortalError(
                "The conditions differ in their criterion or their cap, so power for trials to "
                "criterion is not supported. Use --measure normal."
            )
    if not (stated or pilot or (design.runnable and phase)):
        raise SortalError(
            "There is nothing to compute. State the cells with --cell, or name pilot data with "
            "--from."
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
            f"Give each of these cells once, as --cell LEVELS=MEAN,SD: {'; '.join(names)}. Given: "
            f"{'; '.join(cells)}."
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
    dataset = load_study(pilot)
    phase = criterion_phase(each.phase for each in pilot.design.versions())
    theirs, ours = (
        {name: set(levels) for name, levels in each.factors.items()}
        for each in (pilot.design, design)
    )
    if measure != "ttc" or phase is None or theirs != ours:
        raise SortalError(
            f"Pilot data give trials to criterion, so {pilot.folder} needs a criterion and the "
            f"same factors and levels: {listed(design.factors)}."
        )
    rows = {
        number: person_ttc(run, run.phase(phase.name), dataset.cap(run, phase.name), sliding=False)
        for number, run in enumerate(dataset.runs)
        if run.scores(phase.name)
    }
    times = pd.Series(
        {number: row.get("censored_at") or row["ttc"] for number, row in rows.items()}
    )
    reached = np.array([not row["censored"] for row in rows.values()])
    factors = [name for name, levels in design.factors.items() if len(levels) > 1]
    table = in_design_order(design, conditions_of(dataset).loc[times.index]).assign(ttc=times)
    try:
        arranged = arrange(table, "ttc", factors)
        if len(arranged.counts) < len(design.conditions):
            raise SortalError("A condition has nobody in it.")
        medians, scale = censored_cells(arranged, reached)
    except SortalError as reason:
        raise SortalError(
            f"The pilot data in {pilot.root} are too few to plan from. {reason}"
        ) from None
    # Simulated times are rounded up to a block's end, as these already are.
    return np.log(medians["median"] - (phase.block or 0) / 2).tolist(), [scale] * len(medians)


def _described(design: Design, population: AssumedCells) -> pd.DataFrame:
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
