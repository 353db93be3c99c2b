"""`sortal power`: power against sample size by simulation, and each condition's difficulty."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...experiment.checks import checked_appearance
from ...modeling.parallel.workers import Workers
from ...modeling.setups import check_model_tables, set_up
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.errors import SortalError, choose_from
from ...study.storage.folder import Folder, Study
from ...study.storage.freshness import Sources
from ...study.storage.loading import load_study
from ..fitting.observer import default_observer
from ..planning.assumed_cells import USUAL_CORRELATION, assumed_table, pilot_moments, stated_moments
from ..planning.declared_power import power_plan, shared_phase, split_cells
from ..planning.difficulty import criterion_phase, difficulty_table, observer_ttcs
from ..planning.model_power import MOST_STUDIES, model_power
from ..planning.model_power_sheet import model_power_sections, typical_ranges
from ..planning.power_sheet import power_sections
from ..planning.saved_power import POWER_SOURCES, power_digests
from ..planning.simulated_choices import rival_setups
from ..planning.simulated_power import AssumedCells, simulate_power
from ..reporting.document import Text, blocks_in
from ..reporting.page import document_files
from ..saving import cache_of, save_results, table_file

logger = logging.getLogger("sortal")

_MOST_SIMULATIONS = 1_000_000
_MEASURES = ("ttc", "accuracy", "normal")


@dataclass(frozen=True)
class Power:
    """What `power` found.

    power: for each analysis, effect and sample size, the power and its 95% interval.
    difficulty: the observer's trials to criterion in each condition.
    assumed: each condition's mean and SD, as they were simulated.
    report: the path of the page that shows them.
    """

    power: pd.DataFrame
    difficulty: pd.DataFrame
    assumed: pd.DataFrame
    report: Path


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
    models: Sequence[str] = (),
) -> Power:
    """Estimate power at several sample sizes, by simulating studies and analysing each one.

    `cells` gives each condition's (mean, SD) of the `measure`: "ttc", "accuracy" or "normal".
    `pilot` takes them from another study's folder instead or, if True, from this study's pilot
    sessions. With neither, only the conditions' difficulty is given. `sizes` are people per cell.
    `correlation` is that of a person's scores on two problems: by default the pilot's, or else 0.5.
    A declared test of another score takes cells of its own, such as "test2:low,prototype".

    With two or more `models`, it instead estimates how often a population fit would favour the true
    one. `power` then has a row for each size and true model.

    Returns a `Power`, with the data frames `power`, `difficulty` and `assumed`, and the path of its
    `report`. Power for normal scores was checked against the noncentral F and t.

    >>> from sortal.study import new_study
    >>> cells = {"by_shape": (0.8, 0.1), "by_colour": (0.7, 0.1)}
    >>> study = new_study("custom", "planned")
    >>> planned = power(study, cells=cells, measure="accuracy", sizes=[8, 24], jobs=1)
    >>> planned.power["power"].round(1).tolist()
    [0.5, 0.9]
    """
    study = Study(folder)
    design = study.design
    seed = design.seed if seed is None else seed
    if models:
        if cells or pilot or correlation is not None:
            raise SortalError("--model compares models, and needs no cells. Run the two apart.")
        _check_sizes(sizes, simulations)
        with Workers(jobs, scheduler, cache_of(study)) as workers:
            return _of_models(study, models, sorted(set(sizes)), simulations, seed, workers)
    phase = criterion_phase(version.phase for version in design.versions())
    stated, by_test = split_cells(design, cells or {})
    _check(design, phase, measure, sizes, simulations, bool(stated), bool(pilot), bool(by_test))
    if correlation is not None and not (
        0 <= correlation < 1 and (len(design.problems) > 1 or by_test)
    ):
        raise SortalError(
            "--correlation is from 0 to below 1, and for a design with a within-subject factor or "
            "a test with cells of its own. Correct it, or leave it out."
        )
    sources = Sources(digests=power_digests(study, from_pilot=pilot is True))
    if design.runnable:
        checked_appearance(study.design, study.folder)
    elif phase:
        dataset = load_study(study)
        phase = phase.model_copy(update={"max_trials": dataset.cap(dataset.runs[0], phase.name)})
    moments = stated_moments(design.conditions, stated, measure) if stated else None
    if pilot:
        moments = pilot_moments(
            design, Study(folder, pilot=True) if pilot is True else Study(pilot), measure
        )
    with Workers(jobs, scheduler, cache_of(study)) as workers:
        observer = set_up(design, [design.analysis.observer or default_observer(design)])[0]
        can_plan = phase and design.runnable
        model_ttcs = observer_ttcs(design, [observer], workers)[0] if can_plan else []
        difficulty = difficulty_table(design, observer, model_ttcs)
        population = None
        if moments:
            factors = {
                name: list(levels) for name, levels in design.factors.items() if len(levels) > 1
            }
            learnable = all(None not in ttcs for ttcs in model_ttcs)
            known = [[ttc for ttc in ttcs if ttc] for ttcs in model_ttcs if learnable]
            population = AssumedCells(
                factors,
                moments.means,
                moments.sds,
                phase=phase if measure == "ttc" else None,
                model_ttcs=known,
                sliding=design.analysis.ttc == "sliding",
                within=[name for name in design.repeated if name in factors],
                correlation=moments.correlation if correlation is None else correlation,
                is_accuracy=measure == "accuracy",
            )
        plan = power_plan(
            design,
            population,
            by_test,
            is_stated=bool(stated),
            correlation=USUAL_CORRELATION if correlation is None else correlation,
            phase=phase,
        )
        if (moments or by_test) and not plan.populations:
            cure = " ".join(plan.gaps) or "Use --measure accuracy, or declare a test in study.toml."
            raise SortalError(f"These cells leave nothing to test. {cure}")
        table = _stacked(
            simulate_power(assumption, sorted(set(sizes)), simulations, seed, workers)
            for assumption in plan.populations.values()
        )
        assumed = _stacked(
            assumed_table(design, assumption, test) for test, assumption in plan.populations.items()
        )
        page, assets = study.results_folder / "power.html", study.results_folder / "power"
        title = f"Planning: {design.name}"
        sections = power_sections(table, assumed, difficulty, simulations, plan.notes, plan.gaps)
        files = document_files(page, title, sections, workers, simulated=True, assets=assets)
    files[page.with_suffix(".csv")] = table_file(table, simulated=True)
    files[study.results_folder / POWER_SOURCES] = sources.as_json()
    save_results(study, files, assets)
    for gap in plan.gaps:
        logger.warning(gap)
    return Power(table, difficulty, assumed, page)


def _of_models(
    study: Study,
    models: Sequence[str],
    sizes: Sequence[int],
    simulations: int,
    seed: int,
    workers: Workers,
) -> Power:
    design, n_studies = study.design, min(simulations, MOST_STUDIES)
    if len(setups := rival_setups(design, models)) < 2:
        raise SortalError("One model has no rival to be told from. Name another with --model.")
    checked_appearance(design, study.folder)
    found = model_power(design, setups, sizes, n_studies, seed, workers)
    page, sections = (
        study.results_folder / "model_power.html",
        model_power_sections(found, setups, n_studies),
    )
    title, assets = f"Planning: {design.name}", page.with_suffix("")
    files = document_files(page, title, sections, workers, simulated=True, assets=assets)
    save_results(
        study, files | {page.with_suffix(".csv"): table_file(found.table, simulated=True)}, assets
    )
    for text in blocks_in(sections, Text):
        if text.is_warning:
            logger.warning(text.text)
    return Power(found.table, pd.DataFrame(), typical_ranges(setups).frame, page)


def _stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    parts = [*tables]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _check(
    design: Design,
    phase: Phase | None,
    measure: str,
    sizes: Sequence[int],
    simulations: int,
    is_stated: bool,
    pilot: bool,
    has_test_cells: bool,
) -> None:
    check_model_tables(design)
    if measure not in _MEASURES:
        raise SortalError(f"There is no measure '{measure}'. {choose_from(measure, _MEASURES)}")
    if is_stated and pilot:
        raise SortalError("Cells can be stated or taken from pilot data, not both. Choose one.")
    _check_sizes(sizes, simulations)
    if ".py" in (design.analysis.observer or ""):
        raise SortalError("study.toml, analysis.observer: only a built-in model can be named here.")
    if measure == "ttc" and phase is None and (is_stated or pilot):
        raise SortalError(
            "The design has no criterion, so no trials to criterion. Add one, or use --measure "
            "accuracy."
        )
    if (is_stated or pilot) and measure == "ttc":
        shared_phase([criterion_phase(design.phases_in(cell)) for cell in design.conditions])
    if not (is_stated or pilot or has_test_cells or (design.runnable and phase)):
        raise SortalError(
            " ".join(
                [
                    "There is nothing to compute. State the cells with --cell, or name pilot data "
                    "with --from.",
                    *power_plan(design, None, {}, is_stated=False, correlation=0, phase=phase).gaps,
                ]
            )
        )


def _check_sizes(sizes: Sequence[int], simulations: int) -> None:
    if not sizes or min(sizes) < 2 or max(sizes) > 10_000:
        raise SortalError(
            "Power cannot be simulated at that size. Ask for 2 to 10,000 in each cell."
        )
    if not 20 <= simulations <= _MOST_SIMULATIONS:
        raise SortalError(
            f"{simulations:,} simulations cannot be run. Ask for 20 to {_MOST_SIMULATIONS:,}."
        )
