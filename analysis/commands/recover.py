"""`sortal recover`: simulate people from known models on the study's design, and fit them back."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...experiment.checks import checked_appearance
from ...modeling.model import Values
from ...modeling.parallel.tasks import code_digest
from ...modeling.parallel.workers import Workers
from ...modeling.setups import check_model_tables, set_up
from ...study.errors import SortalError
from ...study.importing.mapping import names_in
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ..fitting.options import kinds_of_response
from ..fitting.plan import model_names, scored_trials
from ..planning.recovery import Recovery, measure_recovery
from ..saving import Files, cache_of, save_results, table_file
from ..simulation import MOST_SIMULATED

_SAVED = "recovery.json"


def recover(
    folder: Folder,
    models: Sequence[str] = (),
    *,
    n: int = 40,
    values: Values | None = None,
    free: Sequence[str] = (),
    on: str | None = None,
    rt: bool = False,
    also: Sequence[str] = (),
    confusion: bool = True,
    hierarchical: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Recovery:
    """Check whether a study's design can identify models and their parameters.

    It simulates `n` people from each of the `models`, spread over the conditions, with parameters
    drawn from their typical ranges, and fits them back. With `confusion`, every model is fitted to
    every person. `values`, `free`, `on`, `rt`, `also` and `hierarchical` are as for `fit`.

    Returns a `Recovery`, with the data frames `parameters`, `confusion`, `estimates` and
    `evidence`, and its `notes`. The tables are saved under `results/`. The data are untouched.

    >>> from sortal.study import new_study
    >>> recovery = recover(new_study("shj", "recovered"), ["guess"], n=8, jobs=1)
    >>> recovery.parameters[["parameter", "verdict"]]
      parameter verdict
    0    bias_B    good
    """
    study = Study(folder)
    design = study.design
    if not 3 <= n <= MOST_SIMULATED:
        raise SortalError(
            f"Recovery cannot be run on {n:,} simulated people. Ask for 3 to {MOST_SIMULATED:,}."
        )
    check_model_tables(design)
    if design.runnable:
        checked_appearance(study.design, study.folder)
    real = [] if design.runnable else [run for run in load_study(study).runs if run.trials]
    has_transfer = any(run.transfer_rows for run in real) if real else bool(design.transfer)
    names = [models] if isinstance(models, str) else list(map(str, models))
    also = names_in(also) if isinstance(also, str) else also
    kinds = kinds_of_response(rt, also)
    setups = set_up(design, model_names(design, names, responses=kinds), values, free, kinds)
    scored = scored_trials(design, setups, on, has_transfer)
    seed = design.seed if seed is None else seed

    with Workers(jobs, scheduler, cache_of(study)) as workers:
        recovery = measure_recovery(
            design,
            real,
            setups,
            scored,
            n,
            seed,
            workers,
            confusion=confusion,
            hierarchical=hierarchical,
        )
    flags = [f"--set {name}={value}" for name, value in (values or {}).items()]
    flags += [f"--free {name}" for name in free] + ([f"--on {on}"] if on else [])
    flags += ["--rt"] * rt + [f"--also {kind}" for kind in also]
    if flags:
        recovery = replace(
            recovery, notes=[f"Recovery was run with {' '.join(flags)}.", *recovery.notes]
        )
    _save(study, recovery)
    return recovery


def _fingerprint(study: Study) -> list[Any]:
    """The code and the settings on which a recovery depends."""
    irrelevant = {"analysis", "exclude", "texts", "timing", "display", "name"}
    return [code_digest(), study.design.model_dump(mode="json", exclude=irrelevant)]


def _save(study: Study, recovery: Recovery) -> None:
    stems = {
        "parameters": "recovery",
        "confusion": "confusion",
        "estimates": "recovery_estimates",
        "evidence": "recovery_evidence",
    }
    files: Files = {
        study.results_folder / f"{stem}.csv": table_file(getattr(recovery, name), simulated=True)
        for name, stem in stems.items()
    }
    tables = {name: getattr(recovery, name).to_dict("list") for name in stems}
    saved = json.dumps({"stamp": _fingerprint(study), "tables": tables, "notes": recovery.notes})
    save_results(study, files | {study.results_folder / _SAVED: saved})


def saved_recovery(study: Study) -> Recovery | None:
    """The last recovery, unless the design or the code has changed since."""
    try:
        saved = json.loads((study.results_folder / _SAVED).read_bytes())
        tables = {name: pd.DataFrame(columns) for name, columns in saved["tables"].items()}
        return (
            Recovery(**tables, notes=saved["notes"])
            if saved["stamp"] == _fingerprint(study)
            else None
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None
