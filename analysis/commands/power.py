"""`sortal power`: power against sample size by simulation, and each condition's difficulty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ...experiment.planning import checked_appearance
from ...modeling.parallel.workers import Workers
from ...modeling.setups import check_model_tables, set_up
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.errors import SortalError, choose_from
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ..fitting.observer import default_observer
from ..planning.assumed_cells import assumed_table, estimated, stated
from ..planning.difficulty import criterion_phase, difficulty_table, observer_ttcs
from ..planning.power_sheet import power_sections
from ..planning.simulated_power import AssumedCells, simulate_power
from ..reporting.page import document_files
from ..saving import cache_of, save_results, table_file

_MOST_SIMULATIONS = 1_000_000
_MEASURES = ("ttc", "accuracy", "normal")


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
    correlation: float | None = None,
) -> Power:
    """`cells` gives each condition's (mean, sd), as in {"relational,family": (300, 150)}. `pilot`
    takes them from a study's data instead; True means this study's pilot sessions. `sizes` are
    people per cell. With neither, only the conditions' difficulty is given. `correlation` is that
    of a person's scores in two problems: by default the pilot's, or else 0.5."""
    study = Study(folder)
    design = study.design
    seed = design.seed if seed is None else seed
    phase = criterion_phase(each.phase for each in design.versions())
    _check(design, phase, measure, sizes, simulations, bool(cells), bool(pilot))
    if correlation is not None and not (0 <= correlation < 1 and len(design.problems) > 1):
        raise SortalError(
            "--correlation is from 0 to below 1, and for a design with a within-subject factor. "
            "Correct it, or leave it out."
        )
    if design.runnable:
        checked_appearance(study.design, study.folder)
    elif phase:
        dataset = load_study(study)
        phase = phase.model_copy(update={"max_trials": dataset.cap(dataset.runs[0], phase.name)})
    moments = stated(design, cells, measure) if cells else None
    if pilot:
        moments = estimated(
            design, Study(folder, pilot=True) if pilot is True else Study(pilot), measure
        )
    with Workers(jobs, scheduler, cache_of(study)) as workers:
        observer = set_up(design, [design.analysis.observer or default_observer(design)])[0]
        can_plan = phase and design.runnable
        model_ttcs = observer_ttcs(design, [observer], workers)[0] if can_plan else []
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
            population = AssumedCells(
                factors,
                moments.means,
                moments.spreads,
                timed,
                known,
                sliding,
                within=[name for name in design.repeated if name in factors],
                correlation=moments.correlation if correlation is None else correlation,
                is_share=measure == "accuracy",
            )
            table = simulate_power(population, sorted(set(sizes)), simulations, seed, workers)
            found = replace(found, power=table, assumed=assumed_table(design, population))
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
    is_stated: bool,
    pilot: bool,
) -> None:
    check_model_tables(design)
    if measure not in _MEASURES:
        raise SortalError(f"There is no measure '{measure}'. {choose_from(measure, _MEASURES)}")
    if is_stated and pilot:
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
            "accuracy."
        )
    if (is_stated or pilot) and len(design.conditions) < 2:
        raise SortalError(
            "Power is for comparing conditions, and the design has one. Add a factor."
        )
    if (is_stated or pilot) and measure == "ttc":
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
                "criterion is not supported. Use --measure accuracy."
            )
    if not (is_stated or pilot or (design.runnable and phase)):
        raise SortalError(
            "There is nothing to compute. State the cells with --cell, or name pilot data with "
            "--from."
        )
