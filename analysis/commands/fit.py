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
from ..fitting.fairness import NO_CHOICES, asks_no_category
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
    rt: bool = False,
    also: Sequence[str] = (),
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
    """Fit models to each participant by maximum likelihood, and compute their efficiencies.

    Args:
        folder: A study's folder, under whose `results/` the tables are also saved; or a dataset,
            for which nothing is saved.
        models: Names such as "alcove" or "gcm:recency=yes", "all", or a model's .py file. By
            default they are a baseline or two, and the usual model for the design.
        values: Parameters to fix, and settings, for every model that has them.
        free: Parameters to fit that are fixed by default.
        on: The responses that are fitted: "training", "transfer", "both", or a phase's name.
        rt: Whether to fit each choice together with its time, by linear ballistic accumulators.
        also: Responses to fit beside choices: "recognition", "typicality" or "inference".
        starts: The fewest points that each search starts from.
        observer: The model that efficiency is measured against.
        shrink: Whether to add estimates that are shrunk towards the group's.
        hierarchical: Whether to fit a population for each model too.
        by: Factors or covariates that a population's parameters, or a pooled fit, may differ by.
        pooled: Whether to fit one set of parameters to each group too.
        every: Also fit each stretch of this many trials on its own.
        only_models: Whether to skip the observer, the transfer model and γ.
        pilot: Whether to fit the pilot sessions instead.
        jobs: The number of processes. By default there is one for each core.
        scheduler: The address of a Dask scheduler, to work on a cluster.

    Returns:
        The data frames `participants`, `fits`, `parameters`, `comparison`, `predictions`,
        `transfer`, `population`, `pooled`, `stretches` and `strategies`, as attributes. One that
        was not asked for is empty. For a dataset, the predictions have their trials' columns.

    Example:
        >>> from sortal.analysis import fit, simulate_dataset
        >>> data = simulate_dataset("shj", 6, model="observer", jobs=1)
        >>> results = fit(data, ["observer", "guess"], jobs=1)
        >>> list(results.comparison["model"])  # the lowest BIC comes first
        ['observer', 'guess']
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
        rt=rt,
        also=names_in(also) if isinstance(also, str) else tuple(also),
    )
    if isinstance(folder, Dataset):
        if pilot:
            raise SortalError("A dataset is fitted as it is. Use load(folder, pilot=True).")
        with Workers(jobs, scheduler) as workers:
            results = _fitted(folder, options, workers)
        return replace(
            results,
            predictions=joined_to_trials(results.predictions, folder),
            transfer=joined_to_trials(results.transfer, folder),
        )
    study = Study(folder, pilot=pilot)
    with holding_fit(study), Workers(jobs, scheduler, cache_of(study)) as workers:
        results = _fitted(load_study(study), options, workers)
        files = result_files(results, study.results_folder)
        files[study.results_folder / OPTIONS_FILE] = results.analysis.plan.options.as_json()
        save_results(study, files)
        workers.forget_unused()
    return results


def _fitted(dataset: Dataset, options: FitOptions, workers: Workers) -> Results:
    if options.models and asks_no_category(dataset) and not options.also:
        raise SortalError(
            f"No model can be fitted: {NO_CHOICES}. For each person's scores, "
            "leave out --model. To fit recognition, ratings or inferences, add --also."
        )
    return published(analyse(dataset, options, workers))
