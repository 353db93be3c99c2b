"""`sortal fit`: efficiencies, transfer and model fits for everyone in a study."""

from collections.abc import Sequence
from dataclasses import replace

from ...modeling.model import Values
from ...modeling.parallel.workers import Workers
from ...study.dataset import Dataset
from ...study.errors import SortalError
from ...study.importing.mapping import names_in
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ..fitting.options import OPTIONS_FILE, FitOptions
from ..fitting.predictions import joined_to_trials
from ..pipeline import analyse
from ..results import Results, published, result_files
from ..saving import cache_of, holding_fit, save_results


def fit(
    folder: Folder | Dataset,
    models: Sequence[str] = (),
    *,
    values: Values | None = None,
    free: Sequence[str] = (),
    on: str | None = None,
    starts: int = 4,
    observer: str | None = None,
    shrink: bool = False,
    hierarchical: bool = False,
    by: Sequence[str] = (),
    pooled: bool = False,
    every: int | None = None,
    only_models: bool = False,
    pilot: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Fit models to each participant. A study's tables are also saved under its `results/`.

    For a dataset nothing is saved, and the predictions come with their trials' columns.
    """
    names = (models,) if isinstance(models, str) else tuple(map(str, models))
    given = {name: str(value) for name, value in (values or {}).items()}
    options = FitOptions(
        names,
        given,
        tuple(free),
        on,
        starts,
        observer,
        shrink,
        hierarchical,
        names_in(by) if isinstance(by, str) else tuple(by),
        pooled,
        every,
        only_models,
    )
    if isinstance(folder, Dataset):
        if pilot:
            raise SortalError("A dataset is fitted as it is. Use load(folder, pilot=True).")
        with Workers(jobs, scheduler) as workers:
            results = published(analyse(folder, options, workers))
        return replace(
            results,
            predictions=joined_to_trials(results.predictions, folder),
            transfer=joined_to_trials(results.transfer, folder),
        )
    study = Study(folder, pilot=pilot)
    with holding_fit(study), Workers(jobs, scheduler, cache_of(study)) as workers:
        results = published(analyse(load_study(study), options, workers))
        files = result_files(results, study.results_folder)
        files[study.results_folder / OPTIONS_FILE] = results.analysis.plan.options.as_json()
        save_results(study, files)
        workers.forget_unused()
    return results
